# frozen_string_literal: true

require "open3"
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

# A Makefile lists the sources and headers that there were when it was made.
C_NAMES = FileList["ext/**/*.{c,h}"].pathmap("%f").sort
FileList["tmp/*/gvl_coz/#{RUBY_VERSION}/Makefile"].each do |makefile|
  listed = File.read(makefile).scan(/^(?:ORIG_SRCS|LOCAL_HDRS) = .*/).join(" ").scan(/\w+\.[ch]\b/)
  File.delete(makefile) unless listed.sort == C_NAMES
end

# rake-compiler installs the library afresh each time, which would pull it from under a task running beside this one.
library = "lib/gvl_coz/#{RUBY_VERSION}/gvl_coz.#{RbConfig::CONFIG["DLEXT"]}"
Rake::Task[:compile].clear_prerequisites if uptodate?(library, FileList["ext/**/*"])

TESTS = FileList[ENV.fetch("TEST", "test/**/*_test.rb")].exclude(*ENV.fetch("EXCEPT", "").split)

# How many files of each lane run at once. The lanes take turns. A file names its lane in a comment, "# Lane: alone".
#   busy      the default: nothing in it depends on how soon a thread gets a core
#   sleeping  it times real threads that mostly sleep, so it bears only neighbours that do too
#   alone     it times real threads that compute
LANES = { "busy" => 3, "sleeping" => 4, "alone" => 1 }.freeze

def lane_of(file)
  lane = File.binread(file)[/^# Lane: (\w+)/, 1] || "busy"
  LANES.key?(lane) ? lane : abort("#{file} names the lane #{lane}, and the lanes are #{LANES.keys.join(", ")}")
end

def test_arguments(files)
  ["-w", "-Ilib", "-Itest", *files.map { |file| "-r#{File.expand_path(file)}" }, "-e", "", "--",
   *ENV.fetch("TESTOPTS", "").shellsplit]
end

def run_tests(files)
  ruby(*test_arguments(files), verbose: false) unless files.empty?
end

# Prints the file's output in one piece, so that two at once do not mix.
def passes?(file)
  output, status = Open3.capture2e(RbConfig.ruby, *test_arguments([file]))
  $stdout.write("== #{file}\n#{output.scrub.squeeze("\n")}")
  $stdout.flush
  status.success?
end

# Gives each file a process of its own, and returns those that failed.
def run_lane(files, at_once)
  waiting = Thread::Queue.new(files).close
  failed = []
  side_by_side(1..at_once) do
    while (file = waiting.pop)
      failed << file unless passes?(file)
    end
  end
  failed
end

desc "Run the tests (TEST=file for one, EXCEPT=file for the rest, TESTOPTS=-v for minitest's options)"
task test: :compile do
  abort "No test file matches." if TESTS.empty?
  # These compile C, and would hold up the end of their lane.
  files = TESTS.to_a.partition { |file| file.start_with?("test/core_test", "test/extension/") }.flatten
  lanes = files.group_by { |file| lane_of(file) }
  failed = LANES.flat_map { |lane, at_once| run_lane(lanes.fetch(lane, []), at_once) }
  abort "Failed: #{failed.join(", ")}" if failed.any?
end

desc "Run the longer tests of experiments and sampling, which need an idle machine"
task("test:computing": :compile) { run_tests(FileList["test/computing/*_check.rb"]) }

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

BENCHMARKS = %w[overhead footprint idle accuracy discovery sizing queues replay children exports report rails clients
                metrics].freeze
LONG_BENCHMARKS = %w[real plan gate tuner fleet segments].freeze

namespace :bench do
  (BENCHMARKS + LONG_BENCHMARKS).each do |name|
    desc "Measure #{name} (FULL=1 for the long form)"
    task(name => :compile) { ruby "bench/#{name}.rb" }
  end
end

desc "Run the quick form of every benchmark but #{LONG_BENCHMARKS.join(", ")}"
task bench: BENCHMARKS.map { |name| "bench:#{name}" }

task default: :test
