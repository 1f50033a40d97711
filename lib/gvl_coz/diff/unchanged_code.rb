# frozen_string_literal: true

require_relative "rise"
require_relative "site"

module GvlCoz
  module Diff
    # Tells the code of one label that changed from the code that did not. A slower machine leaves each place with the
    # same share of the samples, so the places that kept their proportions are a clock that runs at the machine's pace.
    class UnchangedCode
      FEWEST_SAMPLES = 50

      # A place has changed if it is this many standard deviations from the others.
      DEVIATIONS = 3.5

      # A busy machine slows some code more than other code: by this part of its time, as a standard deviation.
      DRIFT = 0.08

      # If one method has more of the samples, the machine cannot be told from a change to that method.
      DOMINANT = 0.6

      # A place's samples in all units, and the variance of that sum.
      Count = Struct.new(:samples, :variance)
      NONE = Count.new(0, 0.0).freeze

      def initialize(before, after)
        @sides = [before, after]
        @before = counts(before)
        @after = counts(after)
        @changed = sampled? ? find_changed : Set.new
      end

      def sampled? = [@before, @after].all? { |side| total(side, side.keys) >= FEWEST_SAMPLES }

      # Whether several methods kept their proportions, which is unlikely unless they were left alone.
      def varied?
        kept = @before.keys - @changed.to_a
        sampled? && by_method(kept).values.all? { |places| total(@before, places) <= DOMINANT * total(@before, kept) }
      end

      # Of the time before.
      def changed_share = total(@before, @changed).fdiv([total(@before, @before.keys), 1].max)

      # Of all of the label's time, measured by that clock. Nil if no place changed, or all did.
      def rise
        return if @changed.empty?

        @rise ||= begin
          before, after = @sides.map do |side|
            side.ratio { |row| [row.samples.size, row.samples.count { |place| !@changed.include?(place) }] }
          end #: [Costs::Mean, Costs::Mean]
          Rise.between(before, after).widen(DRIFT * changed_share) if before.value.positive? && after.value.positive?
        end
      end

      private

      def by_method(places) = places.group_by { |place| Site.method_of(place) }
      def total(side, places) = places.sum { |place| side.fetch(place, NONE).samples }

      # A place may have all its samples in a few units, which says less than the same number spread over many.
      def counts(side)
        squares = Hash.new(0)
        side.rows.each { |row| row.samples.tally.each { |place, count| squares[place] += count * count } }
        side.rows.flat_map(&:samples).tally.to_h do |place, sum|
          [place, Count.new(sum, [squares[place] - (sum * sum).fdiv(side.rows.size), sum.to_f].max)]
        end
      end

      def find_changed
        shared = @before.keys & @after.keys
        return Set.new if shared.empty?

        kept = shared - apart(middle_ratio(shared))
        return Set.new if kept.empty?

        Set[*apart(total(@after, kept).fdiv(total(@before, kept))), *lone(@before, @after), *lone(@after, @before)]
      end

      # A method that only one side has is judged whole, since each of its places may have too few samples.
      def lone(side, other)
        methods = by_method(side.keys).except(*by_method(other.keys).keys)
        methods.values.select do |places|
          total(side, places) > DEVIATIONS * Math.sqrt(places.sum(0.0) { |place| side.fetch(place).variance })
        end.flatten
      end

      # Each place's weight is its precision, so that no one large place decides.
      def middle_ratio(places)
        ratios = places.map do |place|
          before, after = [@before, @after].map { |side| side.fetch(place).samples } #: [Integer, Integer]
          [after.fdiv(before), 1 / ((1.0 / before) + (1.0 / after) + (DRIFT**2))]
        end
        left = ratios.sum(0.0) { |_ratio, weight| weight } / 2
        ratios.sort.find { |_ratio, weight| (left -= weight) <= 0 }.to_a.first.to_f
      end

      def apart(ratio)
        (@before.keys | @after.keys).select do |place|
          before = @before.fetch(place, NONE)
          after = @after.fetch(place, NONE)
          expected = before.samples * ratio
          variance = (before.variance * (ratio**2)) + [after.variance, expected].max + ((DRIFT * expected)**2)
          (after.samples - expected).abs > DEVIATIONS * Math.sqrt(variance)
        end
      end
    end
  end
end
