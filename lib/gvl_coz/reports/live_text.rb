# frozen_string_literal: true

require_relative "labels"
require_relative "sections"
require_relative "table"
require_relative "../stacks/target"
require_relative "../support/figures"

module GvlCoz
  module Reports
    # A profile's sections of the text report: the ranking, the threads and blame.
    class LiveText
      # A library method with less of the time would round to 0%.
      SMALLEST_SHARE = 0.005

      def initialize(live)
        @live = live
        @profile = live.profile
      end

      def details
        rankings = @live.ranks.flat_map { |point, ranks| [ranking(point, ranks), replayed(point, ranks)] }
        gc = Sections.allocations((@profile.allocations if @profile.targets.include?(Target::GC)))
        [*rankings, *Labels.sections(@profile.measurements, @live.label_predictions), gc, libraries,
         *Sections.contention(@profile, ", while no delays were inserted")]
      end

      private

      def ranking(point, ranks)
        first = @profile.predict(ranks.fetch(0).target, speedup: @profile.ranking_speedup, point:)
        metrics = columns(first, ranks.fetch(0).by)
        all = @profile.predictions.select { |prediction| prediction.point == point }
        [Sections.baseline(first), *table(metrics, rows(ranks, all, metrics))]
      end

      def rows(ranks, predictions, metrics)
        by_target = predictions.group_by(&:target)
        ranks.flat_map do |rank|
          by_target.fetch(rank.target, []).map { |prediction| ranking_row(rank, prediction, metrics) }
        end
      end

      def replayed(point, ranks)
        all = @profile.replayed_predictions.select { |prediction| prediction.point == point }
        first = all.first or return []
        return inconclusive(first) if all.none? { |prediction| prediction.throughput.change }

        metrics = columns(first, ranks.fetch(0).by)
        ["By replay of the first seconds", *table(metrics, rows(ranks, all, metrics))]
      end

      # The reason's first sentence; the next would advise this very run.
      def inconclusive(replayed)
        Sections.wrap("Replay of the first seconds was inconclusive. #{replayed.reason.to_s[/.*?\.(?= [A-Z]|\z)/]}")
      end

      def table(metrics, body)
        heading = ["target", "share", "speedup", *metrics.map { |metric| Figures::METRICS.fetch(metric) }, "verdict"]
        Table.lines([heading, *body], left: [0, heading.size - 1])
      end

      def columns(prediction, ranked_by)
        if prediction.latency
          [:throughput, ranked_by == :throughput ? :p95 : ranked_by]
        else
          [:throughput]
        end
      end

      def ranking_row(rank, prediction, metrics)
        speedup = rank.target == Target::GVL ? "all" : Figures.percent(prediction.speedup)
        changes = metrics.map { |metric| Figures.change(prediction[metric]) }
        [rank.target, Figures.percent(rank.share), speedup, *changes, prediction.verdict(by: rank.by).to_s.tr("_", " ")]
      end

      def libraries
        hottest = @profile.library_methods.select { |_name, share| share >= SMALLEST_SHARE }
        rows = hottest.map { |name, share| [name, Figures.percent(share)] }
        rows.empty? ? [] : ["The hottest methods outside your code", *Table.lines([%w[method share], *rows], left: [0])]
      end
    end
  end
end
