# frozen_string_literal: true

require "io/wait"
require "rbconfig"

module Stress
  class Failure < StandardError; end

  # A Ruby process and its descendants. If they fall silent, it prints their native stacks and kills them.
  class WatchedProcess
    def initialize(arguments, env:, patience:)
      @arguments = arguments
      @env = env
      @patience = patience
    end

    # Yields each line of standard output and standard error.
    def each_line(&)
      IO.pipe do |reader, writer|
        @pipe = "pipe:[#{reader.stat.ino}]"
        @pid = Process.spawn(@env, RbConfig.ruby, *@arguments, in: File::NULL, %i[out err] => writer)
        writer.close
        follow(reader, &)
      ensure
        end_all unless @status
      end
      raise Failure, "it ended with #{@status}" unless @status.success?
    end

    private

    def follow(reader)
      reader.timeout = @patience
      reader.each_line { yield _1.scrub }
      @status = Process.wait2(@pid).last
    rescue IO::TimeoutError
      raise Failure, "it hung for #{@patience} s\n#{members.map { native_stacks(_1) }.join}"
    end

    # Daemons leave the process group, but they keep the pipe.
    def members
      holders = Dir["/proc/[0-9]*/fd/2"].select do |link|
        File.readlink(link) == @pipe
      rescue SystemCallError
        false
      end
      [*@pid] | holders.map { _1[/\d+/].to_i }
    end

    def native_stacks(pid)
      command = ["timeout", "120", "gdb", "-batch", "-p", pid.to_s, "-ex", "thread apply all bt 30"]
      "Process #{pid}:\n#{IO.popen(command, err: %i[child out], &:read).scrub}"
    rescue SystemCallError => e
      "Process #{pid}: gdb did not run (#{e.message})\n"
    end

    def end_all
      members.each do |pid|
        Process.kill(:KILL, pid)
      rescue Errno::ESRCH
        next
      end
      Process.wait(@pid) if @pid
    end
  end
end
