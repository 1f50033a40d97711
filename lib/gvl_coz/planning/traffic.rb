# frozen_string_literal: true

require_relative "swings"
require_relative "../replay/arrivals"

module GvlCoz
  module Planning
    # Makes arrivals at any rate that are as bursty as those of one recorded host. A load test that waited for its
    # answers shows nothing of how users arrive, so arrivals are then random and independent.
    class Traffic
      # Arrivals, after which a pattern repeats. One that repeated sooner would keep a queue from growing by chance.
      PATTERN = 65_536

      # The recorded gaps are followed by stretches of them from random places, each this part of the whole.
      STRETCH = 0.125

      # Of the recorded arrivals. So few of any traffic are as good as random.
      SPARSE = 0.02

      attr_reader :swings

      def initialize(fleet, seed)
        @seed = seed
        models = fleet.traffic == :arrivals ? side_by_side(fleet) : []
        times, period = arrivals(models)
        @swings = Swings.new(times, period)
        @rate = times.size / period
        guessed = models.sum { _1[:unknown_arrivals] } > models.sum { _1[:jobs] } * Replay::Arrivals::UNKNOWN
        @places = prolong(times.map { |time| swings.to_even(time / period) }) unless guessed || times.empty?
      end

      # Whether the gaps between arrivals are the recorded ones.
      def recorded? = !@places.nil?

      # How many arrivals at that rate it takes to go through every swing.
      def round(rate) = swings.any? ? rate * swings.period : 0.0

      # Nanoseconds, in order. With fewer than a round of them, the swings are quicker than they were.
      def times(rate, count)
        gap = 1e9 / rate
        even = evenly(rate, count)
        return even.map { |place| place * gap } unless swings.any?

        each_round = [round(rate), count].min.to_f
        even.map { |place| swings.to_real(place / each_round) * each_round * gap }
      end

      private

      # The processes of a host share its arrivals unevenly, so only all together show what came.
      def side_by_side(fleet)
        own = fleet.most(:jobs).track
        middle = (own.start + own.finish) / 2
        fleet.models.select { _1.track.machine == own.machine && middle.between?(_1.track.start, _1.track.finish) }
      end

      # Seconds from the first, while all of the processes were recorded, and the time after which they repeat.
      def arrivals(models)
        lists = models.map { |model| model.job_times.unpack("q*").each_slice(2).map { |times| times.first.to_i } }
        from = lists.filter_map(&:min).max.to_i
        to = lists.filter_map(&:max).min.to_i
        times = lists.flatten.grep(from..to).sort.map { |time| (time - from) / 1e9 }
        to > from ? [times, times.fetch(-1) * times.size / (times.size - 1)] : [[], 1.0]
      end

      # From parts of the period, to a pattern in mean gaps.
      def prolong(places)
        recorded = [*places, 1.0].each_cons(2).map { |before, after| after.to_f - before.to_f }
        twice = recorded * 2
        chance = Random.new(@seed)
        gaps = recorded.dup
        gaps.concat(twice[chance.rand(recorded.size), (recorded.size * STRETCH).ceil].to_a) while gaps.size < PATTERN
        mean = Float(gaps.sum) / gaps.size
        gaps.each_with_object([0.0]) { |gap, all| all << (all.fetch(-1) + (gap.to_f / mean)) }.tap(&:pop)
      end

      # In even time and in mean gaps. For less than the recorded rate, a random part of the arrivals is kept, as by a
      # balancer. For more, they come closer together.
      def evenly(rate, count)
        recorded = @places
        kept = recorded ? [rate / @rate, 1.0].min : 0.0
        places = recorded && kept >= SPARSE ? take(recorded, kept, count) : take(random, 1.0, count)
        stretch = count / [places.pop.to_f, 1e-9].max
        places.map { |place| place * stretch }
      end

      # With one more, which marks the end.
      def take(places, kept, count)
        chance = Random.new(@seed)
        passed_over = Math.log(1 - kept)
        index = -1
        Array.new(count + 1) do
          index += kept < 1 ? 1 + (Math.log(1 - chance.rand) / passed_over).floor : 1
          index - (index % places.size) + places.fetch(index % places.size)
        end
      end

      def random
        @random ||= Random.new(@seed).then do |chance|
          Array.new(PATTERN) { chance.rand * PATTERN }.sort
        end
      end
    end
  end
end
