# frozen_string_literal: true

require_relative "../shapes"

module GvlCoz
  module ProfileFile
    # The shape of each type of record, so that nothing downstream meets a damaged one.
    module Records
      extend Shapes

      # Far above any real figure, and low enough that sums and squares stay finite.
      LARGEST_AMOUNT = 1e15
      LARGEST_COUNT = 1_000_000_000_000_000
      AMOUNT = (0..LARGEST_AMOUNT)
      COUNT = ->(value) { count?(value) }

      # At 64 buckets for each doubling, these reach 2**64 nanoseconds.
      MOST_BUCKETS = 4096
      MOST_IN_A_BUCKET = 2**32
      LATENCY = ->(record) { latency?(record) }

      # Those of a Histogram's buckets, in seconds.
      BOUNDS = (-20..31).map { |exponent| 2.0**exponent }.freeze
      BOUND = ->(value) { BOUNDS.include?(value) }
      HISTOGRAM = maybe(list(tuple(BOUND, COUNT)))
      POINT = { "visits" => COUNT, "visits_so_far" => COUNT, "latency" => maybe(LATENCY),
                "labels" => maybe(table(LATENCY)) }.freeze
      THREAD = { "id" => maybe(COUNT), "name" => maybe(String), "wall" => AMOUNT, "held" => AMOUNT, "waited" => AMOUNT,
                 "blocked" => AMOUNT, "gc" => AMOUNT, "releases" => COUNT, "preemptions" => COUNT }.freeze
      HOLD = { "holder" => String, "count" => COUNT, "total" => AMOUNT, "squares" => AMOUNT, "longest" => AMOUNT,
               "place" => maybe(String), "stack" => list(String) }.freeze
      BLAME = { "waits" => list(tuple(String, maybe(String), String, maybe(String), AMOUNT)),
                "holds" => list(HOLD) }.freeze
      FIGURE = maybe(-LARGEST_AMOUNT..LARGEST_AMOUNT)
      ESTIMATE = { "baseline" => FIGURE, "change" => FIGURE, "low" => FIGURE, "high" => FIGURE,
                   "verdict" => String }.freeze
      LATENCIES = %w[mean p50 p95 p99].to_h { |key| [key, ESTIMATE] }.freeze
      REPLAYED = { "target" => String, "speedup" => 0..0.9, "point" => String, "throughput" => ESTIMATE,
                   "capacity" => maybe(ESTIMATE), "latency" => maybe(LATENCIES),
                   "traffic" => maybe(String), "queueing" => maybe(String), "reason" => maybe(String) }.freeze
      LIMIT = { "kind" => String, "share" => AMOUNT, "where" => maybe(String), "name" => maybe(String),
                "places" => maybe(COUNT), "label" => maybe(String) }.freeze
      LIMITS = { "point" => String, "all" => list(LIMIT), "threads" => COUNT, "busy" => maybe(AMOUNT) }.freeze

      SHAPES = {
        "header" => { "run" => String, "host" => maybe(String), "pid" => COUNT, "wall" => AMOUNT,
                      "targets" => maybe(list(String)), "speedups" => list(0..0.9) },
        "experiment" => { "round" => COUNT, "kind" => String, "target" => maybe(String), "speedup" => 0..0.9,
                          "at" => AMOUNT, "real" => AMOUNT, "elapsed" => Numeric, "work" => AMOUNT, "held" => Numeric,
                          "preempted" => AMOUNT, "gc" => maybe(Numeric), "waited" => maybe(Numeric),
                          "points" => table(POINT), "regions" => table(AMOUNT), "crew" => maybe(String),
                          "region_waits" => maybe(table(AMOUNT)) },
        "summary" => { "duration" => AMOUNT, "visits" => table(COUNT), "regions" => list(String),
                       "threads" => list(THREAD), "blame" => maybe(BLAME), "allocations" => maybe(table(Numeric)),
                       "handover" => maybe(AMOUNT), "wait_histogram" => HISTOGRAM, "hold_histogram" => HISTOGRAM },
        "survey" => { "began" => AMOUNT, "at" => AMOUNT, "screened" => COUNT, "seen" => list(String),
                      "targets" => table({ "share" => AMOUNT, "first" => AMOUNT, "last" => AMOUNT,
                                           "files" => maybe(list(String)) }),
                      "libraries" => table(AMOUNT), "names" => list(String), "waited" => maybe(AMOUNT) },
        "replay" => { "visits" => COUNT, "predictions" => list(REPLAYED), "limits" => maybe(LIMITS) },
        "warning" => { "code" => String, "message" => String }
      }.freeze

      # A record of a type that this version does not know is sound, and is skipped later.
      def self.sound?(record)
        record["type"].is_a?(String) && fits?(record, SHAPES.fetch(record["type"], {}))
      end

      # An hour's profile can have a million of these, which shapes would take seconds over.
      def self.latency?(record)
        return false unless record.is_a?(Hash) && count?(record["count"]) && count?(record["straddled"])

        amount?(record["sum"]) && buckets?(record["buckets"]) && times?(record["times"])
      end

      def self.buckets?(flat)
        return false unless flat.is_a?(Array) && flat.size.even?

        bucket = index = 0
        while index < flat.size
          return false unless count?(flat[index]) && count?(flat[index + 1]) && flat[index + 1] <= MOST_IN_A_BUCKET

          bucket += flat[index]
          index += 2
        end
        bucket < MOST_BUCKETS
      end

      def self.times?(times) = times.nil? || (times.is_a?(Array) && times.size == 4 && times.all? { amount?(_1) })
      def self.count?(value) = value.is_a?(Integer) && value >= 0 && value <= LARGEST_COUNT

      def self.amount?(value)
        return count?(value) unless value.is_a?(Float)

        !value.nan? && value.between?(0.0, LARGEST_AMOUNT)
      end
      private_class_method :latency?, :buckets?, :times?, :count?, :amount?
    end
  end
end
