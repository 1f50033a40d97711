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

      def check(target)
        return if @models.empty? || seen?(target)

        nearest = Target.new(target).nearest(to_a | @models.flat_map(&:names))
        hint = " It was made without stacks." if Target.new(target).sampled? && @models.none?(&:stacks?)
        raise ArgumentError, "this recording never enters #{target}.#{hint}" \
                             "#{" The nearest names: #{nearest.join(", ")}." if nearest.any?}"
      end
    end
  end
end
