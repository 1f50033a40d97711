# frozen_string_literal: true

require "rake/extensiontask"
require "rake/testtask"

Rake::ExtensionTask.new("gvl_coz") do |extension|
  extension.lib_dir = "lib/gvl_coz/#{RUBY_VERSION}"
  extension.source_pattern = "**/*.{c,h}"
end

Rake::TestTask.new(test: :compile) do |task|
  task.libs << "test"
  task.test_files = FileList["test/**/*_test.rb"]
end

C_FILES = FileList["{ext,test,bench}/**/*.{c,cpp,h}"]

desc "Run the linters and the type checker (needs BUNDLE_WITH=lint)"
task :lint do
  sh "rubocop"
  sh "steep", "check"
  sh "clang-format", "--dry-run", "--Werror", *C_FILES, verbose: false
  ruby_headers = RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").flat_map { |folder| ["-isystem", folder] }
  flags = ["-std=gnu11", "-Iext/gvl_coz", "-Iext/gvl_coz/include", "-DHAVE_PTHREAD_CONDATTR_SETCLOCK",
           "-DHAVE_LIBUNWIND_H", "-DHAVE_DL_ITERATE_PHDR", *ruby_headers]
  halves = C_FILES.grep(/\.c\z/).partition.with_index { |_file, index| index.even? }
  halves.map { |files| Thread.new { sh "clang-tidy", "--quiet", *files, "--", *flags, verbose: false } }.each(&:join)
end

BENCHMARKS = %w[overhead accuracy discovery sizing replay].freeze

namespace :bench do
  BENCHMARKS.each do |name|
    desc "Measure #{name} (FULL=1 for the long form)"
    task(name => :compile) { ruby "bench/#{name}.rb" }
  end
end

desc "Run the quick form of every benchmark"
task bench: BENCHMARKS.map { |name| "bench:#{name}" }

task default: :test
