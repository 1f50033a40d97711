# frozen_string_literal: true

require_relative "../formats/plain_data"
require_relative "../stacks/target"

module GvlCoz
  module Experiments
    # Has the experiments so far analysed, as a report would, to tell when the ranking has settled.
    class SettlingCheck
      # Fewer give no interval that is worth judging by.
      FEWEST_ROUNDS = 6

      # Each look is a chance to stop on a fluke, so they come ever more rarely.
      GROWTH = 1.3

      # Best first, and empty until the ranking has settled.
      attr_reader :leaders

      def initialize(speedup, advice)
        @speedup = speedup
        @advice = advice
        @records = []
        @rounds = 0
        @due = FEWEST_ROUNDS
        @leaders = []
        @settled = false
      end

      def settled? = @settled

      # Each is dumped now, so that a question takes little more than a copy.
      def add(record)
        @records << PlainData.dump(record) unless settled?
      end

      def end_round(targets)
        return if settled? || (@rounds += 1) < @due

        @due = (@rounds * GROWTH).ceil
        answer = @advice.ask(:standing) do |question|
          question.add(targets: targets - [Target::GVL], speedup: @speedup)
          question.add_list(:records, @records)
        end
        @settled = answer ? answer.fetch(:settled) : false
        @leaders = answer.fetch(:leaders) if answer && settled?
        @records.clear if settled? || !answer
      end
    end
  end
end
