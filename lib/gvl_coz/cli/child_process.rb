# frozen_string_literal: true

require_relative "../support/files"

module GvlCoz
  module CLI
    # The profiled command. Its streams, the signals meant for it and its exit status pass through.
    class ChildProcess
      FORWARDED = %w[TERM HUP USR1 USR2].freeze
      FROM_KEYBOARD = %w[INT QUIT].freeze
      REPEATABLE = %w[INT TERM HUP KILL PIPE].freeze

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

      def initialize(environment, command)
        program = command.fetch(0)
        @pid = Process.spawn(environment, [program, program], *command.drop(1))
      rescue SystemCallError => e
        raise NotStarted, "cannot run #{command.first}: #{Files.cause(e)}"
      end

      def wait
        # A terminal sends Ctrl-C to the whole foreground group, and the child must not get it twice.
        ignored = foreground? ? FROM_KEYBOARD : []
        previous = (FORWARDED + FROM_KEYBOARD).to_h do |name|
          handler = Signal.trap(name) { forward(name) unless ignored.include?(name) }
          [name, handler]
        end
        Process::Status.wait(@pid)
      ensure
        previous&.each { |name, handler| Signal.trap(name, handler) }
      end

      private

      def forward(signal)
        Process.kill(signal, @pid)
      rescue Errno::ESRCH
        nil
      end

      def foreground?
        if File.exist?("/proc/self/stat")
          fields = File.read("/proc/self/stat").rpartition(")").last.split
          foreground_group = fields[5].to_i
          return foreground_group == Process.getpgrp
        end

        $stdin.tty? || $stderr.tty?
      end
    end
  end
end
