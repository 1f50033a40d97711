# frozen_string_literal: true

require_relative "limit"
require_relative "server"

module GvlCoz
  module Diagnosis
    # The same split as RecordedLimits makes, from the timers. A profile's opening recording adds what they cannot show.
    class MeasuredLimits
      # Seconds. A holder whose waiters typically met this much, or most of a shorter timeslice, is a hog.
      LONG_HOLD = 0.05
      MOST_OF_A_TIMESLICE = 0.9

      # What the timers take each of these for.
      PART_OF = { "pool" => :service, "lock" => :service, "holder_asleep" => :gvl_full,
                  "cpu_starved" => :gvl_full }.freeze

      # `source` is a profile or a recording, and `opening` the "limits" of a profile's replay record.
      def initialize(source, point, opening = nil)
        @source = source
        @opening = opening || {}
        @unit = source.measurements.units.find { |unit| unit.point == point && unit.label.nil? }
        @processes = source.measurements.processes_at(point)
      end

      def empty? = @unit&.held.nil? || @unit.wall <= 0 || total(:measured) <= 0

      def to_a
        shares = timed.transform_values { |seconds| share(seconds) }
        parts = recorded.select { |row| PART_OF.key?(row["kind"]) }.map do |row|
          whole = PART_OF.fetch(row["kind"])
          part = [Float(row["share"]), shares.fetch(whole)].min #: Float
          shares[whole] -= part
          limit(row["kind"].to_sym, part, row)
        end
        parts + shares.map { |kind, part| limit(kind, part, recorded.find { |row| row["kind"] == kind.to_s }) }
      end

      def setup
        process = @processes.fetch(0)
        Setup.new(threads: @opening["threads"], busy: @opening["busy"], processes: @processes.size,
                  cores: process.cores, ruby: process.ruby, timeslice: process.timeslice, server: Server::UNKNOWN,
                  gvl_taken: (total(:held) + total(:handover)) / total(:measured),
                  gvl_waits: share(@unit.waited * (1 - of_waiting(behind_hog))))
      end

      private

      def recorded = @opening.fetch("all", [])

      def timed
        gc = @unit.gc + (@unit.waited * of_waiting(@source.allocations&.gc_waited))
        hogged = @unit.waited * of_waiting(behind_hog)
        { gc:, hog: hogged, gvl_full: @unit.held + @unit.waited - gc - hogged, service: @unit.blocked }
      end

      def limit(kind, share, row)
        where, name, places, label, unyielding = row&.values_at("where", "name", "places", "label", "unyielding")
        Limit.new(kind:, share:, where:, name: name || (hog&.place if kind == :hog), places:, label:, unyielding:)
      end

      def total(part) = Float(@processes.sum { |process| process[part].to_f })
      def share(seconds) = (seconds / Float(@unit.wall)).clamp(0.0, 1.0)
      def of_waiting(seconds) = [seconds.to_f / [total(:waited), 1e-9].max, 1.0].min

      def behind_hog
        holder = hog&.holder
        behind = @source.blame.to_a.select { |row| row.holder_label == holder && row.victim_label != holder }
        behind.map(&:seconds).sum(0.0)
      end

      # Units that all hold for long only fill the GVL.
      def hog
        long = [LONG_HOLD, (@processes.fetch(0).timeslice || 1) * MOST_OF_A_TIMESLICE].min
        return if @unit.held / @unit.units >= long && @source.measurements.labelled(@unit.point).size < 2

        @source.long_holds.to_a.find { |hold| hold.seconds >= long && hold.victim != hold.holder }
      end
    end
  end
end
