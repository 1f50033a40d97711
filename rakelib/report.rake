# frozen_string_literal: true

namespace :bench do
  desc "Draw the benchmarks' saved results as one page"
  task(:page) { ruby "bench/page.rb" }
end

# After the benchmarks themselves, which are its prerequisites.
Rake::Task[:bench].enhance { Rake::Task["bench:page"].invoke }

namespace :test do
  desc "Test the pages in headless Chromium (bin/install-browser installs it)"
  task browser: :compile do
    ruby "-w", "-Ilib", "-Itest", *FileList["test/browser/*_check.rb"].map { |file| "-r./#{file}" }, "-e", "", "--",
         *ENV.fetch("TESTOPTS", "").split, verbose: false
  end
end

desc "Read pprof exports with Go's own pprof"
task("test:pprof": :compile) { run_tests(FileList["test/pprof/*_check.rb"]) }
