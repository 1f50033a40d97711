# frozen_string_literal: true

require "open3"
require "rbconfig"

# Child processes, each with a hard time limit.
module Processes
  ROOT = File.expand_path("../..", __dir__)
  WORK_FILE = File.join(__dir__, "work.rb")
  UNBUNDLED = ENV.keys.grep(/\ABUNDLE|\ARUBYOPT\z|\ARUBYLIB\z|\AGEM_/).to_h { |name| [name, nil] }.freeze

  Result = Struct.new(:out, :err, :status) do
    def to_s = "#{status}\n#{out}#{err}"
  end

  # Yields the pid and the standard output, before reading the rest of it.
  def execute(*command, env: {}, input: "", limit: 120, chdir: folder)
    Open3.popen3(UNBUNDLED.merge(env), *command, chdir:, pgroup: true) do |stdin, stdout, stderr, process|
      watchdog = Thread.new { kill_group(process.pid) if sleep(limit) }
      errors = Thread.new { stderr.read }.tap { |thread| thread.report_on_exception = false }
      stdin.write(input)
      stdin.close
      yield process.pid, stdout if block_given?
      Result.new(stdout.read, errors.value, process.value)
    ensure
      watchdog.kill
      kill_group(process.pid) if process.alive?
    end
  end

  def succeed(*command, **)
    execute(*command, **).tap { |result| assert_predicate result.status, :success?, "#{command.last(3)}: #{result}" }
  end

  def ruby_command(*flags) = [RbConfig.ruby, "-I#{ROOT}/lib", *flags]

  # Runs the code with the gem and Work loaded, and returns its value by way of JSON.
  def in_own_process(code, *flags, **)
    script = "include Work\nputs JSON.generate(begin\n#{code}\nend)"
    result = succeed(*ruby_command("-rgvl_coz", "-rjson", "-r#{WORK_FILE}", "-W:no-experimental", *flags), "-e",
                     script, **)
    JSON.parse(result.out.lines.last)
  end

  # Ruby for a program under `gvl_coz run`, which keeps it going until its profile is complete.
  # Before its header, the file may have the whole profile of a `bundle exec`.
  def await_profile(path)
    own_part = %(File.binread("#{path}").rpartition('"format":').last)
    %(sleep 0.2 until File.exist?("#{path}") && #{own_part}.include?('"final":true'))
  end

  def gvl_coz(*arguments, **, &) = execute(RbConfig.ruby, "#{ROOT}/exe/gvl_coz", *arguments, **, &)

  private

  def kill_group(pid)
    Process.kill(:KILL, -pid)
  rescue Errno::ESRCH
    nil
  end
end
