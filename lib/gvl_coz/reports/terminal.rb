# frozen_string_literal: true

require_relative "answer"
require_relative "figures"
require_relative "table"

module GvlCoz
  module Reports
    # The report as plain text: the answer, the ranking, the threads, the warnings.
    class Terminal
      WIDTH = 100
      THREADS_SHOWN = 20

      def initialize(profile, by: nil)
        @profile = profile
        @by = by
      end

      def to_s
        rankings = @profile.ranking(by: @by).group_by(&:point).map { |point, ranks| ranking(point, ranks) }
        answer = Answer.new(@profile, @by).sentences.map { |sentence| Text.printable(sentence) }
        "#{[answer, *rankings, libraries, threads, warnings].reject(&:empty?).map do |lines|
          lines.join("\n")
        end.join("\n\n")}\n"
      end

      private

      def ranking(point, ranks)
        first = @profile.predict(ranks.fetch(0).target, speedup: @profile.ranking_speedup, point:)
        metrics = columns(first, ranks.fetch(0).by)
        heading = ["target", "share", "speedup", *metrics.map { |each| Figures::METRICS.fetch(each) }, "verdict"]
        body = ranks.flat_map do |rank|
          @profile.speedups(rank.target).map do |speedup|
            ranking_row(rank, @profile.predict(rank.target, speedup:, point:), metrics)
          end
        end
        [baseline(first), *Table.lines([heading, *body], left: [0, heading.size - 1])]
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

      def baseline(prediction)
        rate = prediction.throughput.baseline
        latencies = Prediction::LATENCY_METRICS.intersection(%i[mean p95]).filter_map do |metric|
          "#{metric} #{Figures.time(prediction[metric].baseline)}" if prediction[metric].baseline
        end
        figures = [*("#{Figures.number(rate)} a second" if rate), *latencies]
        Text.printable("Point #{prediction.point}#{": " if figures.any?}#{figures.join(", ")}")
      end

      def libraries
        rows = @profile.library_methods.filter_map { |name, share| [name, Figures.percent(share)] if share >= 0.005 }
        rows.empty? ? [] : ["The hottest methods outside your code", *Table.lines([%w[method share], *rows], left: [0])]
      end

      def threads
        all = @profile.threads
        return [] if all.empty?

        several = all.uniq { |row| [row.host, row.pid] }.size > 1
        shown = all.sort_by.with_index { |row, index| [-row.waited, index] }.first(THREADS_SHOWN)
        rows = shown.map { |row| thread_row(row, several) }
        more = all.size > shown.size ? ["  and #{all.size - shown.size} that waited less; --json lists them all"] : []
        ["Threads and the GVL, while no delays were inserted",
         *Table.lines([%w[thread wall held waited blocked gc], *rows], left: [0]), *more]
      end

      def thread_row(row, several)
        name = row.name || "thread #{row.id}"
        shares = [row.held, row.waited, row.blocked].map do |part|
          "#{Figures.time(part)} #{Figures.percent(row.wall.positive? ? part.fdiv(row.wall) : nil).rjust(4)}"
        end
        [several ? "#{name} (pid #{row.pid})" : name, Figures.time(row.wall), *shares, Figures.time(row.gc)]
      end

      def warnings
        @profile.warnings.flat_map do |warning|
          Text.printable("Warning: #{warning.message} [#{warning.code}]").scan(/\S.{0,#{WIDTH - 3}}(?=\s|\z)|\S+/o)
              .each_with_index.map { |line, index| index.zero? ? line.to_s : "  #{line}" }
        end
      end
    end
  end
  private_constant :Reports
end
