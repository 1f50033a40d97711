# frozen_string_literal: true

require "rake/extensiontask"
require "shellwords"

# Raises the first failure, once all have ended.
def side_by_side(items)
  threads = items.map do |item|
    Thread.new do
      yield item
    rescue StandardError => e
      e
    end
  end
  failure = threads.map(&:value).grep(StandardError).first
  raise failure if failure
end

Rake::ExtensionTask.new("gvl_coz") do |extension|
  extension.lib_dir = "lib/gvl_coz/#{RUBY_VERSION}"
  extension.source_pattern = "**/*.{c,h}"
end

# rake-compiler installs the library afresh each time, which would pull it from under a task running beside this one.
library = "lib/gvl_coz/#{RUBY_VERSION}/gvl_coz.#{RbConfig::CONFIG["DLEXT"]}"
Rake::Task[:compile].clear_prerequisites if uptodate?(library, FileList["ext/**/*"])

TESTS = FileList[ENV.fetch("TEST", "test/**/*_test.rb")].exclude(*ENV.fetch("EXCEPT", "").split)

# These bear a busy neighbour, so they run two at a time. The rest time real threads, and run alone.
SIDE_BY_SIDE = [%w[packaging whatif_command report_command profile_file recording_file analysis what_if c_api viewer
                   certainty machine],
                %w[core run_command vm_safety export timebase planning marks control page diff findings coz_export
                   own_threads intervals excerpt]].freeze

def run_tests(files)
  return if files.empty?

  ruby "-w", "-Ilib", "-Itest", *files.map { |file| "-r#{File.expand_path(file)}" }, "-e", "", "--",
       *ENV.fetch("TESTOPTS", "").shellsplit, verbose: false
end

desc "Run the tests (TEST=file for one, EXCEPT=file for the rest, TESTOPTS=-v for minitest's options)"
task test: :compile do
  lanes = SIDE_BY_SIDE.map { |names| names.map { |name| "test/#{name}_test.rb" } & TESTS.to_a }
  side_by_side(lanes) { |files| run_tests(files) }
  run_tests(TESTS.to_a - lanes.flatten)
end

C_FILES = FileList["{ext,test,bench}/**/*.{c,cpp,h}"]

desc "Run the linters and the type checker (needs BUNDLE_WITH=lint)"
task :lint do
  sh "rubocop"
  sh "steep", "check"
  sh "clang-format", "--dry-run", "--Werror", *C_FILES, verbose: false
  ruby_headers = RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").flat_map { |folder| ["-isystem", folder] }
  flags = ["-std=gnu11", "-Iext/gvl_coz", "-Iext/gvl_coz/include", "-DHAVE_PTHREAD_CONDATTR_SETCLOCK",
           "-DHAVE_LIBUNWIND_H", "-DHAVE_DL_ITERATE_PHDR", "-DHAVE_STRUCT_TCP_INFO_TCPI_DATA_SEGS_OUT",
           *ruby_headers]
  halves = C_FILES.to_a.grep(/\.c\z/).partition.with_index { |_file, index| index.even? }
  side_by_side(halves) { |files| sh "clang-tidy", "--quiet", *files, "--", *flags, verbose: false }
end

BENCHMARKS = %w[overhead footprint accuracy discovery sizing replay report rails clients].freeze

namespace :bench do
  [*BENCHMARKS, "real"].each do |name|
    desc "Measure #{name} (FULL=1 for the long form)"
    task(name => :compile) { ruby "bench/#{name}.rb" }
  end
end

desc "Run the quick form of every benchmark but bench:real"
task bench: BENCHMARKS.map { |name| "bench:#{name}" }

task default: :test
