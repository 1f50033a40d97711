# frozen_string_literal: true

require_relative "../../stacks/target"

module GvlCoz
  module ProfileFile
    # What one experiment counted.
    class Window
      def initialize(record)
        @record = record
      end

      def round = @record["round"]
      def kind = @record["kind"]
      def target = @record["target"]
      def series = @record["series"]
      def crew = @record["crew"]
      def closed_at = @record["at"].to_f
      def elapsed = @record["elapsed"].to_f
      def work = @record["work"].to_f
      def held = @record["held"].to_f
      def preempted = @record["preempted"].to_f
      def capped? = @record["capped"] == true
      def usable? = !capped? && elapsed.positive?
      def delayed? = @record["speedup"].positive?
      def points = @record["points"].keys
      def regions = @record["regions"].keys

      # Windows of the same arm repeat the same experiment.
      def arm = @arm ||= [kind, @record["target"], @record["speedup"].to_f]

      def visits(point) = @record["points"].dig(point, "visits") || 0
      def visits_so_far(point) = @record["points"].dig(point, "visits_so_far") || 0
      def labels(point) = @record["points"].dig(point, "labels")&.keys || []

      # Thread-seconds, for the targets that need no sampling.
      def time_in(target)
        return @record["regions"].fetch(Target.new(target).region_name, 0).to_f if Target.new(target).region?

        @record[target == Target::GC ? "gc" : "waited"].to_f
      end

      # The part of that which was spent waiting for the GVL, or nil in a profile that did not count it.
      def waited_in(target)
        Target.new(target).region? ? @record["region_waits"]&.fetch(Target.new(target).region_name, 0)&.to_f : 0.0
      end

      def latencies(point, label)
        label ? @record["points"].dig(point, "labels", label) : @record["points"].dig(point, "latency")
      end
    end
  end
end
