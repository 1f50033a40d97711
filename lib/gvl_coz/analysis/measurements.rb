# frozen_string_literal: true

require_relative "../support/checks"

module GvlCoz
  module Analysis
    # What a profile or a recording measured of its processes and units, with nothing predicted.
    class Measurements
      # The sums for `units` with one label, or with a nil label for all at the point. Parts not measured are nil.
      Unit = Struct.new(:point, :label, :units, :wall, :held, :waited, :blocked, :gc)

      # Its threads `held` and `waited` for so long, in the `measured` seconds that had no delays. A recording also
      # knows for how long the GVL was being handed over, and how much of `held` was spent asleep, or with no core.
      # Where it stands for short-lived ones that followed one another, `children` says how many.
      Process = Struct.new(:host, :pid, :program, :gem, :ruby, :yjit, :timeslice, :cores, :began, :duration, :points,
                           :measured, :held, :waited, :handover, :asleep, :coreless, :children)

      # Headers have more than their readers check.
      FACTS = { "host" => String, "pid" => Integer, "program" => String, "gem" => String, "ruby" => String,
                "yjit" => ->(value) { [true, false].include?(value) }, "timeslice" => 0..1000,
                "cores" => Integer }.freeze

      class << self
        def of_profile(dataset)
          processes = dataset.runs.map do |run|
            process(run.header, [run.began, run.duration, run.visits.keys], run.threads, [run.handover])
          end
          units = dataset.points.flat_map { |point| units_at(point, dataset.at(point).undelayed_windows) }
          new(processes, units, dataset.runs.map(&:histograms))
        end

        # `threads` are as in a profile's summary.
        def process(header, extent, threads, losses)
          facts = FACTS.map { |key, shape| header.values_at(key).grep(shape).first }
          longest = threads.filter_map { |thread| thread["wall"] if thread["id"] }.max
          sums = %w[held waited].map { |key| threads.map { _1[key] }.sum(0.0) }
          Process.new(*facts, *extent, longest.to_f, *sums, *losses)
        end

        private

        def units_at(point, windows)
          by_label = Hash.new { |all, label| all[label] = [] }
          windows.each do |window|
            [nil, *window.labels(point)].each { |label| by_label[label] << window.latencies(point, label) }
          end
          by_label.map { |label, records| unit(point, label, records.compact) }
        end

        def unit(point, label, records)
          timed = records.select { |record| record["times"] }
          records = timed if timed.any?
          parts = timed.map { |record| record["times"] }.transpose.map { |part| part.sum(0.0) }
          Unit.new(point, label, records.sum { _1["count"] }, records.map { _1["sum"] }.sum(0.0), *parts)
        end
      end

      # `units` has each point's own row first, and then its labels by the time that they took.
      attr_reader :processes, :units

      # `histograms` has each process's waits and holds: pairs of a bound and a count, or nil.
      def initialize(processes, units, histograms)
        @processes = processes
        @units = units.select { |unit| unit.units.positive? }.group_by(&:point).values.flat_map do |same|
          same.sort_by { |unit| [unit.label ? 1 : 0, -unit.wall, unit.label.to_s] }
        end
        @histograms = { wait_histogram: merge(histograms.map(&:first)), hold_histogram: merge(histograms.map(&:last)) }
      end

      def labelled(point) = units.select { |unit| unit.point == point && unit.label }
      def labels = units.filter_map(&:label).uniq

      # Raises if there are none.
      def points_with(label, owner)
        name = Checks.known(Text.valid(label.to_s), labels, "label", owner)
        units.select { |unit| unit.label == name }.sort_by { |unit| -unit.units }.map(&:point)
      end

      def processes_at(point) = processes.select { |process| process.points.include?(point) }
      def to_h = { processes: processes.map(&:to_h), units: units.map(&:to_h), **@histograms }

      private

      def merge(histograms)
        return if histograms.none?

        histograms.compact.flatten(1).group_by { |bound, _count| bound.to_f }.sort
                  .map { |bound, pairs| { seconds: bound, count: pairs.sum(&:last) } }
      end
    end
  end
end
