# frozen_string_literal: true

module GvlCoz
  module Integrations
    module Tuning
      # Which ways, :up and :down, the count has been seen not to go. Each lesson holds for the work that taught it.
      class Lessons
        # Ticks. A service can gain capacity with no sign of it here, so more threads are tried again, ever less often.
        RETRIES = 40..3600

        # Work whose turns differ by this factor is of another kind.
        OTHER_WORK = 1.4

        # Ticks from one series of probes to the next, whatever the work does.
        PROBE_GAP = 600

        def initialize
          @since_probe = PROBE_GAP
          forget
        end

        def forget
          @work = {}
          @patience = RETRIES.begin
          @ticks_left = 0
        end

        def against?(way) = @work.key?(way)

        def learn(way, sample)
          @work[way] = sample
          @ticks_left = @patience if way == :up
        end

        def probed = @since_probe = 0
        def probe_due? = @since_probe >= PROBE_GAP

        def tick
          @since_probe += 1
          return unless against?(:up) && (@ticks_left -= 1) <= 0

          @work.delete(:up)
          @patience = [@patience * 4, RETRIES.end].min
        end

        def review(windows)
          forget if @work.each_value.any? { |taught| windows.all? { |window| !window.like?(taught, OTHER_WORK) } }
        end

        def unlearn(way) = @work.delete(way)
      end
    end
  end
end
