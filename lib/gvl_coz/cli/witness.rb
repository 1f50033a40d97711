# frozen_string_literal: true

require "io/wait"

module GvlCoz
  module CLI
    # An idle process beside the command, in our process group. Nothing tells us whether a signal was for us alone.
    # But if the witness got it too, it went to the whole group or service, and the command already has it.
    class Witness
      # Seconds by which it may have seen a signal before we did; and that we wait for its answer.
      TOGETHER = 2.0
      PATIENCE = 2.0

      # Seconds between its looks at a command that is stopped.
      POLL = 0.1

      # Not our name, since whoever signals processes by that name does not reach the command.
      TITLE = "signal witness"

      def self.open(signals)
        witness = new(signals)
        yield witness
      ensure
        witness&.close
      end

      # False where there is no /proc to ask.
      def self.stopped?(pid)
        File.binread("/proc/#{pid}/stat").rpartition(") ").last.start_with?("T", "t")
      rescue SystemCallError
        false
      end

      def initialize(signals)
        orders, @orders = IO.pipe
        @answers, answers = IO.pipe
        @seen = []
        @pid = fork { live(signals, orders, answers) }
      rescue SystemCallError
        nil # Without one, every signal is passed on.
      ensure
        [orders, answers].each { |pipe| pipe&.close }
      end

      # `time` is when we got it. Each sighting counts once.
      def saw?(signal, time)
        tell("saw #{signal} #{time}")
        while @answers.wait_readable(PATIENCE) && (answer = @answers.gets&.split)
          return answer.last == "true" if answer.first == time.to_s
        end
        false
      end

      # The block stops this process. If someone continues the command alone, the witness continues us.
      def while_stopped(pid)
        tell("watch #{pid}")
        yield
        tell("rest")
      end

      def close
        [@orders, @answers].each(&:close)
        pid = @pid or return
        Process.kill("KILL", pid)
        Process::Status.wait(pid)
      end

      private

      def tell(order)
        @orders.write("#{order}\n")
      rescue SystemCallError
        nil # It has been killed.
      end

      def live(signals, orders, answers)
        signals.each { |name| Signal.trap(name) { @seen << [name, Clock.now] } }
        [@orders, @answers].each(&:close)
        [$stdin, $stdout, $stderr].each { |stream| stream.reopen(File::NULL) }
        rename
        orders.each_line do |line|
          order, subject, time = line.split
          answers.write("#{time} #{recall?(subject.to_s, time.to_f)}\n") if order == "saw"
          watch(subject.to_i, orders) if order == "watch"
        end
      ensure
        exit!(0)
      end

      def rename
        Process.setproctitle(TITLE)
        File.write("/proc/self/comm", TITLE)
      rescue SystemCallError
        nil
      end

      def forget_before(time) = @seen.reject! { |_name, at| at < time - TOGETHER }

      def recall?(signal, time)
        forget_before(time)
        index = @seen.index { |name, _at| name == signal } or return false
        @seen.delete_at(index)
        true
      end

      # A stopped process notices its signals only once it goes on.
      def watch(pid, orders)
        forget_before(Clock.now)
        until orders.wait_readable(POLL)
          next unless Witness.stopped?(Process.ppid) && !Witness.stopped?(pid)

          @seen << ["CONT", Clock.now]
          Process.kill("CONT", Process.ppid)
        end
        @seen.each { |sighting| sighting[1] = Clock.now }
      end
    end
  end
end
