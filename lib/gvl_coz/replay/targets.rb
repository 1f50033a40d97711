# frozen_string_literal: true

require_relative "../candidates"

module GvlCoz
  module Replay
    # What there is to speed up in a recording.
    class Targets
      # Of the working threads' time.
      WORTH_TRYING = 0.002

      def initialize(fleet)
        @fleet = fleet
        @subjects = fleet.subjects
      end

      def to_a
        @to_a ||= begin
          regions = @subjects.flat_map { |subject| subject.regions.keys }.uniq
          sampled = Candidates.new(@subjects.flat_map(&:samples), @fleet.total(:duration)).to_a
          sampled = sampled.map { |target| stand_in(target) || target }.uniq
          regions + sampled + [Target::GC].select { |target| share(target) > WORTH_TRYING }
        end
      end

      def share(target) = @fleet.share(target)
      def seen?(target) = @subjects.any? { |subject| subject.seen?(target) }
      def stand_in(target) = @subjects.first&.stand_in(target)

      def check(target)
        return if @subjects.empty? || seen?(target)

        nearest = Target.nearest(target, to_a | @subjects.flat_map(&:names))
        hint = " It was made without stacks." if Target.sampled?(target) && @subjects.all? do |each|
          each.samples.empty?
        end
        raise ArgumentError, "this recording never enters #{target}.#{hint}" \
                             "#{" The nearest names: #{nearest.join(", ")}." if nearest.any?}"
      end
    end
  end
end
