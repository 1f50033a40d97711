# frozen_string_literal: true

require "io/wait"
require "rbconfig"

module Stress
  class Failure < StandardError; end

  # Ruby 3.4 can hang a new child on a lock that another thread held at the fork, with or without the gem.
  class RubysForkHang < StandardError
    STACK = /rb_native_mutex_lock.*\n.* thread_cleanup_func_before_exec.*\n.* terminate_atfork_i/
  end

  # A Ruby process and its descendants. If they fall silent, it prints their native stacks and kills them.
  class WatchedProcess
    FIRST_LOOK = 5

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
      while await(reader) && (line = reader.gets)
        yield line.scrub
      end
      @status = Process.wait2(@pid).last
    end

    def await(reader)
      return true if reader.wait_readable(FIRST_LOOK)
      raise RubysForkHang if RUBY_VERSION.start_with?("3.4.") && RubysForkHang::STACK.match?(all_stacks)

      reader.wait_readable(@patience) or raise Failure, "it hung for #{@patience} s\n#{all_stacks}"
    end

    def all_stacks = members.map { native_stacks(_1) }.join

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
