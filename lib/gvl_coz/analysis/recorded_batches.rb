# frozen_string_literal: true

require_relative "period"
require_relative "../formats/latency_buckets"
require_relative "../support/spans"

module GvlCoz
  module Analysis
    # One point's units in equal stretches of time. Each process counts from its first unit's end to its last
    # one's, which leaves booting and shutting down out.
    class RecordedBatches
      COUNT = Period::BATCHES

      # With a label, the latencies are of those units alone.
      def initialize(tracks, point, label = nil)
        @label = label
        @batches = Array.new(COUNT) { Period::Batch.new(0, 0.0, []) }
        @spans = []
        @census = tracks.first&.census&.[](point)
        tracks.each { |track| add(track, units(track, point)) if track.visits.key?(point) }
      end

      # A fleet's segments all have sums, but those know no labels.
      def period(&)
        census = @census
        return Period.new((census.batches unless @label) || @batches, census.rate, &) if census

        seconds = @batches.sum(&:seconds)
        rate = @batches.sum(&:visits) / seconds * side_by_side if seconds.positive?
        Period.new(@batches, rate, &)
      end

      private

      # Each one's end, and its latency if it has one: from its arrival, where that is known.
      def units(track, point)
        number = track.number_of("points", point)
        wanted = @label&.then { |name| track.number_of("labels", name) }
        all = []
        track.timeline.each_unit(track.start, track.finish) do |*unit|
          _thread, start, finish, at, label, queued, finished = unit
          next unless finished && at == number

          latency = finish - start + queued.to_i if finish && (wanted.nil? || label == wanted)
          all << [finish || start, latency]
        end
        all.sort_by!(&:first)
      end

      def add(track, units)
        first, last = [units.first, units.last].map { |unit| unit&.first.to_i } #: [Integer, Integer]
        return if first == last

        @spans << [first, last].map { |time| time - track.start + track.wall_start }
        deal(track, units.drop(1), first, last)
      end

      def deal(track, units, first, last)
        groups = units.group_by { |finish, _latency| (finish - first) * COUNT / (last - first + 1) }
        @batches.each_with_index do |batch, index|
          from, to = [index, index + 1].map { |edge| first + ((last - first) * edge / COUNT) } #: [Integer, Integer]
          fill(batch, groups.fetch(index, []), seconds(track, from, to))
        end
      end

      def seconds(track, from, to)
        lost = track.timeline.gaps.sum { |start, finish| finish.clamp(from, to) - start.clamp(from, to) }
        (to - from - lost) / 1e9
      end

      def fill(batch, units, seconds)
        batch.visits += units.size
        batch.seconds += seconds
        times = units.filter_map(&:last)
        flat = LatencyBuckets.encode(times.map { |time| LatencyBuckets.number(time) }.tally)
        batch.latencies << { "count" => times.size, "sum" => times.sum / 1e9, "straddled" => 0, "buckets" => flat }
      end

      # How many processes worked at once, on average.
      def side_by_side = @spans.sum { |from, to| to - from }.fdiv(Spans.covered(@spans))
    end
  end
end
