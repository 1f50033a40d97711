# frozen_string_literal: true

require_relative "advice"
require_relative "sampling"
require_relative "../collecting/events"
require_relative "../collecting/holds"

module GvlCoz
  module Experiments
    # One experiment that lasts for the whole process, for `gvl_coz run --end-to-end`.
    class WholeRun
      POINT = "run"
      POLL = 0.01
      NO_LIMIT = 1e7

      # `turn` is what the command asked of this run: see CLI::Repeats.
      def initialize(settings, log, turn)
        @settings = settings
        @log = log
        @series, @round, @started_at, @most_targets, @target, @speedup = turn
        @sampling = Sampling.new(settings, log)
      end

      def delays? = @speedup.to_f.positive?

      # On the main thread, before the program.
      def begin
        @sampling.start if @settings.targets.nil? || @settings.sampled_targets?
        sleep 0.001 # The sampler follows a thread from its next acquire.
        Native.switch(@target&.then { |target| @sampling.aim(target) }, @speedup.to_f, true, NO_LIMIT)
        Native.open_window
        @startup = Clock.now - @started_at.to_f
      end

      # Code can be aimed at only once it has been seen.
      def follow(stopper)
        loop do
          stopper.sleep(POLL)
          Holds.follow_events(:profile, Events.named_by(@settings.targets))
          @target&.then { |target| @sampling.aim(target) }
        end
      end

      # On the thread that exits, whose clock is the run's length.
      def finish
        Native.forget_visits
        Native.progress(POINT)
        window = Native.read_window
        @log.write("experiment", window.merge(
                                   "series" => @series, "round" => @round.to_i, "target" => @target,
                                   "kind" => @target ? "target" : "baseline", "speedup" => @speedup.to_f,
                                   "at" => Clock.now, "elapsed" => window["elapsed"] + @startup,
                                   "points" => window["points"].slice(POINT)
                                 ))
      end

      def conclude
        candidates = searching? ? search : []
        @sampling.report(@settings.targets || candidates.first(Integer(@most_targets)), candidates.size)
      end

      private

      def searching? = @settings.discovers?(Native.regions) && @sampling.started?

      def search
        @sampling.report([], 0)
        answer = Advice.new(@log).ask(:targets) { |question| @sampling.add_to(question) }
        answer ? answer.fetch(:candidates) : @sampling.plain_choice
      end
    end
  end
end
