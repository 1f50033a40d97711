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
          sampled = Analysis::Candidates.new(@models.map(&:samples), @fleet.total(:duration)).to_a
          sampled = sampled.map { |target| stand_in(target) || target }.uniq
          regions + sampled + [Target::GC].select { |target| share(target) > WORTH_TRYING }
        end
      end

      def share(target) = @fleet.share(target)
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
