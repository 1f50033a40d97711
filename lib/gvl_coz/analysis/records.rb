# frozen_string_literal: true

module GvlCoz
  module Analysis
    # The shape of each type of record, so that nothing downstream meets a damaged one.
    module Records
      AMOUNT = (0..1e15)
      COUNT = ->(value) { value.is_a?(Integer) && AMOUNT.cover?(value) }

      def self.maybe(shape) = ->(value) { value.nil? || fits?(value, shape) }
      def self.list(shape) = ->(value) { value.is_a?(Array) && value.all? { |item| fits?(item, shape) } }
      def self.table(shape) = ->(value) { value.is_a?(Hash) && value.each_value.all? { |item| fits?(item, shape) } }

      def self.fits?(value, shape)
        return shape === value unless shape.is_a?(Hash) # rubocop:disable Style/CaseEquality -- classes, ranges, lambdas

        value.is_a?(Hash) && shape.all? { |key, inner| fits?(value[key], inner) }
      end

      BUCKETS = lambda do |flat|
        flat.is_a?(Array) && flat.size.even? && flat.all?(Integer) && flat.all?(0..(2**32)) &&
          flat.each_slice(2).sum(&:first) < 4096
      end
      LATENCY = { "count" => COUNT, "sum" => AMOUNT, "straddled" => COUNT, "buckets" => BUCKETS }.freeze
      POINT = { "visits" => COUNT, "visits_so_far" => COUNT, "latency" => maybe(LATENCY),
                "labels" => maybe(table(LATENCY)) }.freeze
      THREAD = { "id" => maybe(COUNT), "name" => maybe(String), "wall" => AMOUNT, "held" => AMOUNT, "waited" => AMOUNT,
                 "blocked" => AMOUNT, "gc" => AMOUNT, "releases" => COUNT, "preemptions" => COUNT }.freeze

      SHAPES = {
        "header" => { "run" => String, "host" => maybe(String), "pid" => COUNT, "wall" => AMOUNT,
                      "targets" => maybe(list(String)), "speedups" => list(0..0.9) },
        "experiment" => { "round" => COUNT, "kind" => String, "target" => maybe(String), "speedup" => 0..0.9,
                          "at" => AMOUNT, "real" => AMOUNT, "elapsed" => Numeric, "work" => AMOUNT, "held" => Numeric,
                          "preempted" => AMOUNT, "gc" => maybe(Numeric), "waited" => maybe(Numeric),
                          "points" => table(POINT), "regions" => table(AMOUNT) },
        "summary" => { "duration" => AMOUNT, "visits" => table(COUNT), "regions" => list(String),
                       "threads" => list(THREAD) },
        "survey" => { "began" => AMOUNT, "at" => AMOUNT, "screened" => COUNT, "seen" => list(String),
                      "targets" => table({ "share" => AMOUNT, "first" => AMOUNT, "last" => AMOUNT }),
                      "libraries" => table(AMOUNT), "names" => list(String) },
        "warning" => { "code" => String, "message" => String }
      }.freeze

      # A record of a type that this version does not know is sound, and is skipped later.
      def self.sound?(record)
        record["type"].is_a?(String) && fits?(record, SHAPES.fetch(record["type"], {}))
      end
    end
  end
end
