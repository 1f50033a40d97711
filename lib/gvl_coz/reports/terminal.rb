# frozen_string_literal: true

require_relative "answer"
require_relative "figures"
require_relative "sections"
require_relative "table"

module GvlCoz
  module Reports
    # The report as plain text: the answer, the ranking, the threads, blame, the warnings.
    class Terminal
      def initialize(profile, by: nil)
        @profile = profile
        @by = by
      end

      def to_s
        rankings = @profile.ranking(by: @by).group_by(&:point).flat_map do |point, ranks|
          [ranking(point, ranks), replayed(point, ranks)]
        end
        answer = Answer.new(@profile, @by).sentences.map { |sentence| Text.printable(sentence) }
        gc = Sections.allocations((@profile.allocations if @profile.targets.include?(Target::GC)))
        Sections.join(answer, *rankings, gc, libraries,
                      *Sections.contention(@profile, ", while no delays were inserted"),
                      Sections.warnings(@profile.warnings))
      end

      private

      def ranking(point, ranks)
        first = @profile.predict(ranks.fetch(0).target, speedup: @profile.ranking_speedup, point:)
        metrics = columns(first, ranks.fetch(0).by)
        body = ranks.flat_map do |rank|
          @profile.speedups(rank.target).map do |speedup|
            ranking_row(rank, @profile.predict(rank.target, speedup:, point:), metrics)
          end
        end
        [Sections.baseline(first), *table(metrics, body)]
      end

      def replayed(point, ranks)
        all = @profile.replayed_predictions.select { |each| each.point == point }
        first = all.first or return []
        return inconclusive(first) if all.none? { |each| each.throughput.change }

        metrics = columns(first, ranks.fetch(0).by)
        by_target = all.group_by(&:target)
        body = ranks.flat_map do |rank|
          by_target.fetch(rank.target, []).map do |each|
            ranking_row(rank, each, metrics)
          end
        end
        ["By replay of the first seconds", *table(metrics, body)]
      end

      # The reason's first sentence; the next would advise this very run.
      def inconclusive(replayed)
        Sections.wrap("Replay of the first seconds was inconclusive. #{replayed.reason.to_s[/.*?\.(?= [A-Z]|\z)/]}")
      end

      def table(metrics, body)
        heading = ["target", "share", "speedup", *metrics.map { |each| Figures::METRICS.fetch(each) }, "verdict"]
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
        [rank.target, Figures.percent(rank.share), speedup,
         *metrics.map do |metric|
           Figures.change(prediction[metric])
         end, prediction.verdict(by: rank.by).to_s.tr("_", " ")]
      end

      def libraries
        rows = @profile.library_methods.filter_map { |name, share| [name, Figures.percent(share)] if share >= 0.005 }
        rows.empty? ? [] : ["The hottest methods outside your code", *Table.lines([%w[method share], *rows], left: [0])]
      end
    end
  end
end
