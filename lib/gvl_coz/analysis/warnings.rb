# frozen_string_literal: true

require_relative "point_warnings"
require_relative "../stacks/target"

module GvlCoz
  module Analysis
    # Why a profile says less than it might: pairs of a code and a message with the cause and the fix.
    class Warnings
      # Of the time. Experiments cannot stretch the timeslice, which matters once this much is in preempted holds.
      PREEMPTED_SHARE = 0.2
      NO_POINTS = "No progress point was visited, so there was nothing to speed up. Call GvlCoz.progress(:job) " \
                  "after each unit of work, or wrap it in GvlCoz.latency(:job) { }."

      # Of the working threads' time. Fewer waits for the GVL hardly change a share.
      NOTABLE_WAITS = 0.02

      # Enough to find them by, without a line for a whole cluster.
      PIDS_NAMED = 5

      def initialize(dataset, predictor, speedup)
        @dataset = dataset
        @predictor = predictor
        @speedup = speedup
      end

      def to_a
        recorded = @dataset.warnings
        return recorded + [unfinished].compact if recorded.assoc("unsupported_thread_mode")

        recorded + [unfinished, no_points, no_targets, *never_entered, *phases, capped, preemption,
                    *about_points, old_shares].compact
      end

      private

      def unfinished
        pids = @dataset.runs.reject(&:finished?).map(&:pid)
        return if pids.empty?

        ["unfinished", "Process #{pids.first(PIDS_NAMED).join(", ")} was killed or is still running; " \
                       "the profile has what it wrote until then."]
      end

      def no_points
        ["no_progress_points", NO_POINTS] if @dataset.points.empty?
      end

      def no_targets
        return if @dataset.targets.any?

        ["no_targets", "No region was entered and sampling found no candidates, so there was nothing to experiment " \
                       "on. Run for longer, widen --scope, or mark a part with GvlCoz.region(:name) { }."]
      end

      def never_entered
        (@dataset.targets - @dataset.entered_targets - [Target::GC, Target::GVL]).map do |target|
          nearest = @dataset.nearest(target)
          ["target_never_entered", "#{target} was never entered. Check its spelling, and that the run reaches it." \
                                   "#{" The nearest names: #{nearest.join(", ")}." if nearest.any?}"]
        end
      end

      def phases
        @dataset.targets.filter_map do |target|
          phase = @predictor.phase(target) or next
          ["one_phase", "#{target} was in use for only #{(phase.fraction * 100).round}% of the run. Its change in " \
                        "throughput is for the whole run; its changes in latency are for that phase."]
        end
      end

      def capped
        count = @dataset.windows.count(&:capped?)
        return if count.zero?

        ["experiments_discarded", "#{Text.count(count, "experiment")} had to be discarded for delaying a unit by " \
                                  "more than max_delay. Use a smaller speedup or a larger max_delay, or mark " \
                                  "smaller units."]
      end

      def preemption
        calm = @dataset.undelayed_windows
        return unless calm.sum(&:preempted) > calm.sum(&:elapsed) * PREEMPTED_SHARE

        ["preemption_bias", "Threads often ran until Ruby preempted them. Experiments model that poorly, so " \
                            "predictions may be off by more than their intervals. Make the change and measure it " \
                            "before you rely on them."]
      end

      def old_shares
        return if @dataset.runs.none?(&:sampled_with_waits?) || @dataset.share(Target::GVL).to_f < NOTABLE_WAITS

        ["shares_include_waits", "This profile is from an older gvl_coz, so the shares of its methods and lines " \
                                 "include their waits for the GVL. Its predictions do not rest on them."]
      end

      def about_points
        @dataset.points.flat_map { |point| PointWarnings.new(@dataset.at(point), @predictor, point, @speedup).to_a }
      end
    end
  end
end
