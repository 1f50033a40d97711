# frozen_string_literal: true

module GvlCoz
  # Monotonic seconds, comparable between the processes of one machine.
  module Clock
    def self.now
      Process.clock_gettime(Process::CLOCK_MONOTONIC)
    end

    def self.nanoseconds
      Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
    end
  end
  private_constant :Clock
end
