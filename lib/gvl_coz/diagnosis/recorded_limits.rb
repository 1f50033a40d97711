# frozen_string_literal: true

require_relative "limit"
require_relative "server"
require_relative "sleeping_call"
require_relative "../replay/cores"

module GvlCoz
  module Diagnosis
    # Splits the time of a recording's units among the things that can limit them. Nothing is replayed for this.
    class RecordedLimits
      def initialize(fleet)
        @fleet = fleet
        @models = fleet.measured.select { |model| time_of(model).positive? }
        @time = @models.sum(0.0) { |model| time_of(model) }
      end

      def empty? = @models.empty?
      def to_a = fibers? ? of_fibers : [*resources, *holdups, ruby(ruby_time), waits(spent(:outside))]

      def setup
        track = @models.fetch(0).track
        Setup.new(threads: @models.fetch(0)[:workers], processes:, hosts: @fleet.census&.whole_hosts,
                  cores: @fleet.models.any? ? @fleet.cores.count : track.fact("cores"), ruby: track.fact("ruby"),
                  timeslice: track.fact("timeslice"), server: Server.of(track.stacks.frames(0).map(&:first)),
                  forks: @fleet.forking.any?, fibers: fibers?, pools:, **use)
      end

      private

      def processes = @fleet.census ? @fleet.processes : Replay::Cores.side_by_side(@models.map(&:track))
      def fibers? = @models.fetch(0).fibers?
      def time_of(model) = model.fibers? ? model[:fibers].first : model[:job_work]
      def total(fact) = @models.map { |model| model[fact] }.sum(0.0)
      def totals(fact) = @models.map { |model| model[fact] }.transpose.map { |parts| parts.sum(0.0) }
      def spent(part) = @models.sum(0.0) { |model| model.expenses.sum(0.0) { |row| row.of_job ? row[part] : 0.0 } }

      # What is left of running and of waiting for the GVL, once the holdups have had their part.
      def ruby_time
        held_up = totals(:holdups).sum(0.0) #: Float
        [spent(:running) + spent(:gc) + spent(:waited) - held_up, 0.0].max
      end

      def use
        return { gvl_taken: totals(:fibers).fetch(1) / @time, gvl_waits: 0.0 } if fibers?

        gvl_taken = total(:held) / [total(:duration), 1e-9].max
        offered = @models.sum(1e-9) { |model| model[:duration] * model[:workers] }
        { gvl_taken:, busy: @time / offered, gvl_waits: [spent(:waited), ruby_time].min / @time,
          joins: (spent(:queued) / @time) - resources.sum(0.0, &:share) }
      end

      def pools
        sized = fibers? ? [] : resources.select { |limit| limit.kind == :pool && limit.where && limit.places }
        sized.to_h { |limit| [limit.where, limit.places] }
      end

      def of_fibers
        open, behind_ruby, stalled = totals(:fibers) #: [Float, Float, Float]
        stall = limit(:fiber_stall, stalled, :method_name, &:obstructing)
        [stall, ruby(behind_ruby), Limit.new(kind: :service, share: (open - behind_ruby - stalled) / @time)]
      end

      def resources
        same = @models.flat_map { |model| model.resources.to_a }.group_by { |one| [one.kind, one.to_s] }.values
        same.map do |all|
          one = all.fetch(0)
          Limit.new(kind: one.kind, share: all.sum(0.0, &:queued) / @time, where: one.where, name: one.name,
                    places: one.places)
        end
      end

      def holdups
        gc, asleep, coreless, hog = totals(:holdups) #: [Float, Float, Float, Float]
        [limit(:gc, gc, :method_name, &:gc), sleeper(asleep), Limit.new(kind: :cpu_starved, share: coreless / @time),
         limit(:hog, hog, :method_name, &:obstructing).tap { _1.unyielding = total(:unyielding) > hog / 2 }]
      end

      def ruby(seconds) = limit(:gvl_full, seconds, :method_name, &:running)
      def waits(seconds) = limit(:service, seconds, :service_name) { |row| row.of_job ? row.outside : 0.0 }

      def sleeper(seconds)
        call = SleepingCall.longest(@models)
        Limit.new(kind: :holder_asleep, share: seconds / @time, where: call&.where, name: call&.name)
      end

      # It is placed at the user's line with the most of what the block gives for an expense.
      def limit(kind, seconds, naming, &)
        where, found = by_line(&).max_by { |line, same| [line ? 1 : 0, same.sum(0.0, &:last)] }
        model, row = found&.max_by(&:last)
        name = naming == :service_name ? model&.service_name(row.stack) : model&.paths&.method_name(row.stack)
        Limit.new(kind:, share: seconds / @time, where:, name:, label: row&.label)
      end

      def by_line
        found = @models.flat_map do |model|
          model.expenses.filter_map { |row| yield(row).then { |time| [model, row, time] if time.positive? } }
        end #: Array[untyped]
        found.group_by { |model, row| model.paths.where(row.stack) }
      end
    end
  end
end
