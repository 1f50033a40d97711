# frozen_string_literal: true

require_relative "table"
require_relative "../support/figures"
require_relative "../values/prediction"

module GvlCoz
  module Reports
    # The parts that the text reports of profiles and recordings share. Each is a list of lines.
    module Sections
      # Columns that sentences are wrapped to, and the rows that keep each table to a screen. The JSON has them all.
      WIDTH = 100
      THREADS_SHOWN = 20
      BLAME_SHOWN = 8
      HOLDS_SHOWN = 3
      POINTS_SHOWN = 5

      # Of all waiting: a hold that cost less is not worth a sentence.
      WORTH_TELLING = 0.1

      class << self
        def join(*sections) = "#{sections.reject(&:empty?).map { |lines| lines.join("\n") }.join("\n\n")}\n"

        # Later lines are indented as far as the first one's `mark` is long.
        def wrap(text, mark = "")
          indent = " " * [mark.size, 2].max
          Text.printable(text).scan(/\S.{0,#{WIDTH - 1 - indent.size}}(?=\s|\z)|\S+/)
              .each_with_index.map { |line, index| "#{index.zero? ? mark : indent}#{line}" }
        end

        def extent(recording)
          units = recording.visits.first(POINTS_SHOWN).map { |point, count| "#{count} at #{point}" }
          Text.printable("Recorded #{Figures.time(recording.duration)}: #{recording.events} events, " \
                         "#{recording.dropped_events} dropped#{"; units: " if units.any?}#{units.join(", ")}")
        end

        def baseline(prediction)
          rate = prediction.throughput.baseline
          latencies = Prediction::LATENCY_METRICS.intersection(%i[mean p95]).filter_map do |metric|
            "#{metric} #{Figures.time(prediction[metric].baseline)}" if prediction[metric].baseline
          end
          figures = [*("#{Figures.number(rate)} a second" if rate), *latencies]
          subject = [prediction.point, prediction.label].compact.join(", with the latency of ")
          Text.printable("Point #{subject}#{": " if figures.any?}#{figures.join(", ")}")
        end

        def contention(source, qualifier = "")
          [threads(source.threads, "Threads and the GVL#{qualifier}"),
           blame(source.blame.to_a, programs_holds(source).to_a)]
        end

        # A hold of ours is in the table of waits, but is nothing for the user to fix.
        def programs_holds(source) = source.long_holds&.reject { |hold| BackgroundThread.named?(hold.holder) }

        def allocations(allocations)
          return [] unless allocations&.total&.positive?

          classes = allocations.counts.map { |name, count| [name, count.to_s] }
          ["GC ran for #{Figures.time(allocations.gc)}, and other threads waited " \
           "#{Figures.time(allocations.gc_waited)} for it. Objects allocated, by size in bytes:",
           *Table.lines(classes.transpose, left: [])]
        end

        def warnings(warnings) = warnings.flat_map { |warning| wrap("Warning: #{warning.message} [#{warning.code}]") }
        def more(count, what) = count.positive? ? ["  and #{count} #{what}; --json lists them all"] : []

        private

        def threads(all, title)
          return [] if all.empty?

          several = all.uniq { |row| [row.host, row.pid] }.size > 1
          shown = all.sort_by.with_index { |row, index| [-row.waited, index] }.first(THREADS_SHOWN)
          rows = shown.map { |row| thread_row(row, several) }
          [title, *Table.lines([%w[thread wall held waited blocked gc], *rows], left: [0]),
           *more(all.size - shown.size, "that waited less")]
        end

        def thread_row(row, several)
          name = row.name || "thread #{row.id}"
          shares = [row.held, row.waited, row.blocked].map { |part| share(part, row.wall) }
          [several ? "#{name} (pid #{row.pid})" : name, Figures.time(row.wall), *shares, Figures.time(row.gc)]
        end

        def share(part, whole)
          fraction = part.fdiv(whole) if whole.positive?
          "#{Figures.time(part)} #{Figures.percent(fraction).rjust(4)}"
        end

        def blame(all, holds)
          return [] if all.empty?

          total = all.map(&:seconds).sum(0.0)
          rows = all.first(BLAME_SHOWN).map { |row| [row.holder, row.victim, share(row.seconds, total)] }
          told = holds.first(HOLDS_SHOWN).select { |hold| hold.cost >= total * WORTH_TELLING }
          ["Who made whom wait", *told.map { |hold| "  #{Text.printable(hold.to_s)}." },
           *Table.lines([%w[holder victim waited], *rows], left: [0, 1]), *more(all.size - rows.size, "smaller rows")]
        end
      end
    end
  end
end
