# frozen_string_literal: true

module Stress
  # The acts that fork. A child switches modes too, and sends back its result.
  module Forking
    def fork_child(number)
      forking = -> { in_child(number) { (number % 5).zero? ? in_child(number) { kill(number) } : compute(number) } }
      (number % 3).zero? ? Thread.new(&forking).value : forking.call
    end

    def daemonize(number) = in_child(number) { Process.daemon(true, true).then { raise_into(number) } }

    private

    def in_child(number)
      IO.pipe do |reader, writer|
        pid = fork do
          @gem.forked(number)
          writer.write(yield(writer).inspect)
          @gem.switch
          (number % 4).zero? ? exit(7) : exit!(7)
        end
        writer.close
        [reader.read, Process.wait2(pid).last.exitstatus]
      end
    end
  end
end
