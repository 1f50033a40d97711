# frozen_string_literal: true

require "etc"
require "fileutils"
require "json"
require "open3"
require "rbconfig"

# What the benchmarks share: child processes with a time limit, tables, and the results on disk.
module Bench
  ROOT = File.expand_path("..", __dir__)
  OUTPUT = File.join(ROOT, "tmp", "bench")

  module_function

  def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  def mean(values) = values.sum / values.size.to_f
  def median(values) = values.sort[values.size / 2]
  def p95(values) = values.max((values.size * 0.05).ceil).last
  def live? = ENV["LIVE"] != "0"
  def full? = ENV["FULL"] == "1"

  # The seconds that the block took.
  def timed
    began = now
    yield
    now - began
  end

  # Compiles native/, and returns the folder that it is in.
  def build
    @build ||= File.join(OUTPUT, "build-#{RUBY_VERSION}").tap do |chdir|
      FileUtils.mkdir_p(chdir)
      system(RbConfig.ruby, File.join(__dir__, "native/extconf.rb"), chdir:, out: File::NULL, exception: true)
      system("make", chdir:, out: File::NULL, exception: true)
    end
  end

  # Runs a script in a Ruby of its own, and returns the JSON that it printed.
  def child(script, *arguments, limit:, flags: [], env: {})
    command = [RbConfig.ruby, *flags, "-I#{ROOT}/lib", "-I#{build}", File.join(__dir__, script), *arguments.map(&:to_s)]
    Open3.popen2(env, *command) do |_input, output, process|
      printed = Thread.new { output.read }
      Process.kill(:KILL, process.pid) unless process.join(limit)
      raise "#{script} #{arguments.join(" ")} failed: #{process.value}" unless process.value.success?

      JSON.parse(printed.value, symbolize_names: true)
    end
  end

  def table(heading, rows)
    cells = [heading, *rows].map { |row| row.map(&:to_s) }
    widths = cells.transpose.map { |column| column.map(&:size).max }
    cells.insert(1, widths.map { |width| "-" * width })
    cells.each { |row| puts "| #{row.zip(widths).map { |cell, width| cell.ljust(width) }.join(" | ")} |" }
    puts
  end

  # Each goal has :goal, :measured and :met.
  def goals(goals)
    table(["goal", "measured", ""], goals.map { |goal| [goal[:goal], goal[:measured], goal[:met] ? "met" : "MISSED"] })
  end

  def save(name, results)
    FileUtils.mkdir_p(OUTPUT)
    path = File.join(OUTPUT, "#{name}.json")
    File.write(path,
               JSON.pretty_generate({ ruby: RUBY_DESCRIPTION, cores: Etc.nprocessors, full: full? }.merge(results)))
    puts "Wrote #{path.delete_prefix("#{ROOT}/")}", ""
  end
end
