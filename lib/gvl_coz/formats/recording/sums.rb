# frozen_string_literal: true

require_relative "../latency_buckets"

module GvlCoz
  module RecordingFile
    # What a recording comes to: its length, its threads' seconds held and waited, and a PointSums for each point.
    Sums = Struct.new(:seconds, :held, :waited, :points)

    # `latency` is in seconds, for all its units. `buckets` are listed as in a profile, but are wider.
    PointSums = Struct.new(:visits, :latency, :buckets)

    # They are in its last note, or else are worked out from its events.
    class Sums
      PER_DOUBLING = 8
      BUCKETS = 44 * PER_DOUBLING

      # Seconds. A child that lasts stops recording within this of its parent.
      MOMENT = 0.5

      class << self
        def buckets?(flat)
          return false unless flat.is_a?(Array) && flat.size.even? && flat.all?(Integer)
          return true if flat.empty?

          flat.min >= 0 && flat.max < 2**32 && LatencyBuckets.decode(flat).fetch(-1).first < BUCKETS
        end

        def of_note(ending)
          noted = ending&.fetch("sums", nil) or return
          points = noted["points"].to_h do |row|
            [-row["point"], PointSums.new(row["visits"], row["latency"].to_f, row["buckets"])]
          end
          new(noted["seconds"].to_f, noted["held"].to_f, noted["waited"].to_f, points)
        end

        # The first is a segment's own process, and the rest are the children that it forked meanwhile. Their work
        # counts as its own, as a Resque worker's does, unless they are new workers with segments of their own to come.
        def of_family(tracks)
          all = tracks.map { |track| [track.start, of_note(track.ending) || of_track(track)] } #: untyped
          (began, own), *children = all
          finish = began + ((own.seconds - MOMENT) * 1e9)
          own.with(children.reject { |start, sums| sums.worker?(start, finish) }.map(&:last))
        end

        def of_track(track)
          times = track.all_threads.map(&:times)
          latencies = latencies_in(track)
          points = track.visits.to_h do |point, visits|
            own = latencies[track.number_of("points", point)]
            [point, PointSums.new(visits, own.sum / 1e9, buckets_of(own))]
          end
          new(track.seconds, times.sum(0.0, &:held), times.sum(0.0, &:waited), points)
        end

        private

        def latencies_in(track)
          all = Hash.new { |by_point, point| by_point[point] = [] }
          track.timeline.each_unit(track.start, track.finish) do |*unit|
            _thread, start, finish, point, _label, queued, finished = unit
            all[point] << (finish - start + queued.to_i) if finished && finish
          end
          all
        end

        def buckets_of(latencies)
          numbers = latencies.map { |time| LatencyBuckets.number(time, PER_DOUBLING).clamp(0, BUCKETS - 1) }
          LatencyBuckets.encode(numbers.tally)
        end
      end

      def visits(point) = points[point]&.visits || 0
      def busiest_point = points.max_by { |_point, sums| sums.visits }&.first

      # Whether it was still there at `finish`, and had done more than one piece of work.
      def worker?(start, finish) = start + (seconds * 1e9) >= finish && points.each_value.any? { _1.visits > 1 }

      # Over its own seconds.
      def with(others)
        all = [self, *others]
        added = all.flat_map { |sums| sums.points.to_a }.group_by(&:first).transform_values do |pairs|
          rows = pairs.map(&:last)
          buckets = LatencyBuckets.encode(LatencyBuckets.merge(rows.map(&:buckets)))
          PointSums.new(rows.sum(&:visits), rows.sum(0.0, &:latency), buckets)
        end
        Sums.new(seconds, all.sum(0.0, &:held), all.sum(0.0, &:waited), added)
      end
    end
  end
end
