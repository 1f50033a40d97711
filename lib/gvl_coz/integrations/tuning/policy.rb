# frozen_string_literal: true

require_relative "choice"
require_relative "lessons"
require_relative "trial"
require_relative "windows"

module GvlCoz
  module Integrations
    module Tuning
      # Decides the count of a pool that obeys. It reads nothing, and its only clock is the ticks that it is given.
      class Policy
        WINDOW = 2..10
        STEP = 1.5

        # Ticks of light load, after which the server has its own count again.
        CALM = 20

        # Ticks for which there must be too many threads before any go: twice too many, and fewer than that.
        PATIENCE = 6..20

        # Utilisations. Under the first the GVL has room to spare, and over the second no thread could add anything.
        ROOMY = 0.7
        BRIMMING = 0.96

        # A step down on the chance that it costs nothing is judged by windows of so many units, if the GVL has room.
        PROBE_UNITS = 150

        # `latest` is the last window with any work in it.
        attr_reader :threads, :latest

        def initialize(configured, range)
          @threads = configured
          @range = range
          @resting = configured.clamp(range)
          @windows = Windows.new(WINDOW, 2)
          @lessons = Lessons.new
          @calm = @surplus = 0
          @settling = false
        end

        # Takes one tick's Sample. Returns a Choice if the count is to change.
        def call(sample)
          @lessons.tick
          return move(toward(@resting), :range, nil) unless @range.cover?(threads)
          return rest(:stalled, nil) if stalled?(sample)
          return rest(:light, latest) if @calm >= CALM && threads < @resting
          return if settling?

          window = @windows.add(sample) or return
          @latest = window if window.units.positive?
          trial = @trial
          trial ? conclude(trial, window) : consider(window)
        end

        private

        def stalled?(sample)
          threads < @resting && sample.units.zero? && sample.all_busy?(threads) && sample.utilisation < ROOMY / 2
        end

        # The tick after a step has some of both counts in it.
        def settling? = @settling.tap { @settling = false }

        def conclude(trial, window)
          verdict = trial.judge(window) or return
          @trial = nil
          @lessons.probed if trial.probe?
          %i[hurt useless].include?(verdict) ? undo(trial, verdict, window) : keep(trial, verdict, window)
        end

        def keep(trial, verdict, window)
          @lessons.unlearn(:down)
          @lessons.learn(:up, window) if trial.probe?
          onward = trial.up? ? grow : shrink(probing: probe_on?(trial, window))
          # Where the waiting is the same at any count, it is no queue, and there is nothing to probe for.
          @lessons.learn(:down, window) if !onward && (verdict == :helped || window.waits_as?(trial.before))
          onward
        end

        def probe_on?(trial, window) = !window.waits_as?(trial.before) && (trial.probe? || @lessons.probe_due?)

        def undo(trial, verdict, window)
          @lessons.learn(trial.up? ? :up : :down, trial.before)
          move(trial.from, verdict, window)
        end

        def consider(window)
          @output = nil
          @calm = window.utilisation < ROOMY && !window.all_busy?(threads) ? @calm + window.ticks : 0
          @surplus = surplus?(window) ? @surplus + window.ticks : 0
          return unless @windows.complete?

          @lessons.review(@windows)
          grow || (shrink(probing: @lessons.probe_due?) if @surplus >= patience)
        end

        def surplus?(window) = crowded?(window) || (@lessons.probe_due? && may_be_queueing?(window))
        def patience = @windows.sum.needed * 2 <= threads ? PATIENCE.begin : PATIENCE.end

        def rest(reason, sample)
          @lessons.forget
          move(toward(@resting), reason, sample)
        end

        def grow
          return if threads >= @range.end || @lessons.against?(:up) || !@windows.all? { |window| short?(window) }

          try([@windows.sum.needed, threads + 1].max, :waiting)
        end

        def short?(window)
          return false if window.mostly_idle?(threads) || window.utilisation > BRIMMING

          window.too_few?(threads) || (window.all_busy?(threads) && !window.gvl_full?)
        end

        def shrink(probing:)
          seen = @windows.sum
          return if threads <= @range.begin || @lessons.against?(:down) || seen.units < Windows::UNITS
          return try(seen.needed, :gvl_full) if @windows.all? { |one| crowded?(one) }

          try(@range.begin, :probe) if probing && @windows.all? { |one| may_be_queueing?(one) }
        end

        def crowded?(window) = window.gvl_full? && window.too_many?(threads)

        # A queue for a lock or a saturated service looks just like waiting that more threads would overlap. Only a
        # step down tells them apart. A full GVL makes such queues too, at the lock of a log.
        def may_be_queueing?(window)
          return window.waited >= 1.5 * window.seconds if window.gvl_full?

          window.all_busy?(threads) && window.utilisation < ROOMY && window.units >= PROBE_UNITS
        end

        # A step up follows a change of work at once, so only the last window is sure to be all of the new kind.
        def try(goal, reason)
          count = toward(goal.clamp(@range))
          seen = count > threads ? @windows.last : @windows.sum
          output = count > threads ? seen.output : (@output = [@output, seen.output].compact.max)
          trial = Trial.new(threads, count, seen, output, probe: reason == :probe)
          move(count, reason, seen).tap { @trial = trial }
        end

        def toward(goal) = goal.clamp([(threads / STEP).round, threads - 1].min, (threads * STEP).ceil)

        def move(count, reason, sample)
          @threads = count
          @trial = nil
          @surplus = 0
          @settling = true
          @windows.clear
          Choice.new(count, reason, sample)
        end
      end
    end
  end
end
