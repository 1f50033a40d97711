# frozen_string_literal: true

require_relative "witness"
require_relative "../support/files"

module GvlCoz
  module CLI
    # The profiled command. Its streams, the signals meant for it and its exit status pass through.
    class ChildProcess
      # All that a server, a supervisor or a terminal is known to use, and this system has.
      FORWARDED = (%w[HUP INT QUIT TERM USR1 USR2 TSTP TTIN TTOU CONT WINCH URG ALRM ABRT INFO PWR] &
                   Signal.list.keys).freeze
      REPEATABLE = %w[INT TERM HUP KILL PIPE].freeze

      # Seconds before a signal is passed on. A supervisor that signals every process does so one at a time.
      # The pause also keeps two signals of a kind from merging into one.
      GRACE = 0.03

      # systemd's. They name the process for which its sockets and its watchdog are meant.
      PID_VARIABLES = %w[LISTEN_PID WATCHDOG_PID SYSTEMD_EXEC_PID].freeze

      # The command could not be run. `status` is the one that a shell would give.
      class NotStarted < Error
        def status
          cause.is_a?(Errno::ENOENT) ? 127 : 126
        end
      end

      # Dies of the child's signal, where that dumps no core, so that a shell script stops as it would have.
      def self.exit_like(status)
        signal = status.termsig or return status.exitstatus.to_i
        name = Signal.signame(signal)
        if name && REPEATABLE.include?(name)
          Signal.trap(name, "SYSTEM_DEFAULT") unless name == "KILL"
          Process.kill(name, Process.pid)
        end
        128 + signal
      end

      def initialize(environment, command, witness)
        @environment = environment
        @command = [[command.fetch(0)] * 2, *command.drop(1)]
        @witness = witness
        @signals = Thread::Queue.new
      end

      # Returns its status. The command must inherit what we were told to ignore, though it may yet handle that.
      def run
        previous = FORWARDED.to_h { |name| [name, listen(name)] }
        ignored = previous.select { |_name, handler| handler == "IGNORE" }
        ignored.each { |name, handler| Signal.trap(name, handler) }
        pid = start
        ignored.each_key { |name| listen(name) }
        thread = relay(pid, Clock.now)
        wait(pid)
      ensure
        thread&.kill&.join
        previous&.each { |name, handler| Signal.trap(name, handler) }
      end

      private

      def listen(name) = Signal.trap(name) { @signals << [name, Clock.now] }

      def start
        inherited = PID_VARIABLES.select { |name| ENV.fetch(name, nil) == Process.pid.to_s }
        inherited.empty? ? Process.spawn(@environment, *@command) : start_as_heir(inherited)
      rescue SystemCallError => e
        raise NotStarted, "cannot run #{@command.dig(0, 0)}: #{Files.cause(e)}"
      end

      # Only a forked child knows its pid before it runs the command. LISTEN_PIDFDID is another name for ours.
      def start_as_heir(variables)
        IO.pipe do |failures, failure|
          pid = fork do
            own = variables.to_h { |name| [name, Process.pid.to_s] } #: untyped
            exec(own.merge(@environment, "LISTEN_PIDFDID" => nil), *@command)
          rescue SystemCallError => e
            failure.write(e.errno)
            exit!(1)
          end
          failure.close
          errno = failures.read
          errno.empty? ? pid : Process::Status.wait(pid).then { raise SystemCallError.new("exec", errno.to_i) }
        end
      end

      # We stop when the command does, and only then, so that a shell sees the job as it would have without us.
      def wait(pid)
        loop do
          status = Process::Status.wait(pid, Process::WUNTRACED)
          signal = status.stopsig or return status
          @witness.while_stopped(pid) { stop(Signal.signame(signal).to_s) }
        end
      end

      def stop(name)
        handler = Signal.trap(name, "SYSTEM_DEFAULT") unless name == "STOP"
        Process.kill(name, Process.pid)
        Signal.trap(name, handler) if handler
      end

      def relay(pid, started)
        Thread.new { loop { @signals.pop.then { |name, time| forward(name, time, pid, started) } } }
      end

      def forward(name, time, pid, started)
        sleep GRACE
        delivered = @witness.saw?(name, time) && time >= started && Process.getpgid(pid) == Process.getpgrp
        Process.kill(name, pid) if !delivered || (name == "CONT" && Witness.stopped?(pid))
      rescue SystemCallError
        nil # It has ended.
      end
    end
  end
end
