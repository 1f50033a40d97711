# frozen_string_literal: true

require_relative "../analysis/candidates"
require_relative "../stacks/target"

module GvlCoz
  module Replay
    # What there is to speed up in a recording.
    class Targets
      # Of the working threads' time. GC that takes less is not worth a replay or a row.
      WORTH_TRYING = 0.002

      def initialize(fleet)
        @fleet = fleet
        @models = fleet.models
      end

      def to_a
        @to_a ||= begin
          regions = @models.flat_map { |model| model.regions.keys }.uniq
          regions + sampled(nil, @fleet.total(:duration)) + [Target::GC].select { share(_1) > WORTH_TRYING }
        end
      end

      # A label's own may be too small among all units. And the others' matter too, if it waits for the GVL behind them.
      def for(label) = label ? sampled(label, label_times(label).sum(0.0, &:own_time)) | to_a : to_a

      # With a label, of those units' time.
      def share(target, label = nil)
        return @fleet.share(target) unless label

        whole = label_times(label).map { |row| row.own_time + row.waited + row.queued }.sum(1e-9)
        Float(seconds_in(target, label) / whole)
      end

      def seconds_in(target, label) = @models.sum(0.0) { |model| model.cover([target], label).all }
      def seen?(target) = @models.any? { |model| model.seen?(target) }
      def stand_in(target) = @models.first&.stand_in(target)

      # Raises unless the recording has all that the change names.
      def check(change)
        return if @models.empty?

        change.speedups.each_key { |target| check_target(target) }
        change.pools.each_key { |name| check_resource(:pool, name) }
        change.locks.each { |name| check_resource(:lock, name) }
      end

      private

      def label_times(label) = @models.flat_map(&:expenses).select { |row| row.of_job && row.label == label }

      def sampled(label, seconds)
        found = Analysis::Candidates.new(@models.map { |model| model.samples(label) }, seconds).to_a
        found.map { |target| stand_in(target) || target }.uniq
      end

      def check_resource(kind, name)
        each_has = @models.map { |model| model.resources.to_a.select { |resource| resource.kind == kind } }
        all = each_has.flatten
        return if name ? all.any? { |resource| resource.called?(name) } : each_has.map(&:size).max == 1
        raise ArgumentError, "this recording shows no #{kind} that its units use" if all.empty?

        problem = name ? "has no #{kind} called #{name}" : "has several pools, so name one, as in --pool NAME=10"
        raise ArgumentError, "this recording #{problem}. It has #{all.map(&:to_s).uniq.join(", ")}."
      end

      def check_target(target)
        return if seen?(target)

        nearest = Target.new(target).nearest(to_a | @models.flat_map(&:names))
        hint = " It was made without stacks." if Target.new(target).sampled? && @models.none?(&:stacks?)
        raise ArgumentError, "this recording never enters #{target}.#{hint}" \
                             "#{" The nearest names: #{nearest.join(", ")}." if nearest.any?}"
      end
    end
  end
end
