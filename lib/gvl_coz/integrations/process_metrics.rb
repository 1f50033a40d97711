# frozen_string_literal: true

require_relative "callbacks"
require_relative "process_reader"
require_relative "../support/app"
require_relative "../support/background_thread"
require_relative "../support/checks"
require_relative "../support/endings"
require_relative "../support/forks"
require_relative "../support/guard"

module GvlCoz
  module Integrations
    # Hands the process's figures to a metrics library every few seconds, from a thread of its own. So they move while
    # no unit ends, and all that a request does for them is to add its time in the queue to a list.
    class ProcessMetrics
      NAME = "gvl_coz metrics"
      INTERVALS = (0.05..30.0)
      QUEUE_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800].freeze

      # Times in the queue that are kept for each point, between two rounds.
      MOST_QUEUED = 100_000

      # Seconds. A thread that wakes so late is behind threads that keep the GVL for whole timeslices.
      LATE = 0.05

      # Seconds for which a fork may wait for a round to end.
      FORK_PATIENCE = 0.25

      def self.check(interval) = Checks.within(interval, INTERVALS, "interval")

      # The sink answers `ready?`, `add(interval)`, `add_queued(point, times)`, `show(interval)`, `hide`,
      # `show_tuned(figures)`, `hide_tuned` and `forked`.
      def self.start(sink, interval)
        metrics = new(sink, interval)
        metrics.begin_rounds
        Callbacks.add(metrics)
        Forks.in_parent { metrics.prepare_for_fork }
        Forks.in_child { Guard.attempt("starting metrics") { metrics.begin_in_child } }
        Endings.before_abrupt_end { |seconds| metrics.finish(seconds) }
        at_exit { Guard.attempt("ending metrics") { metrics.finish(Endings::PATIENCE) } }
        metrics
      end

      def initialize(sink, interval)
        @sink = sink
        @interval = interval
      end

      def begin_rounds
        @reader = ProcessReader.new
        @lock = Thread::Mutex.new
        @queued = {}
        @units_before = App.units_served
        @has_forked = @shown = @tuned_shown = false
        BackgroundThread.killable(NAME) { loop { sleep_and_publish } }
      end

      def begin_in_child
        @sink.forked
        begin_rounds
      end

      def call(timing)
        seconds = timing.queued or return
        times = @queued[timing.point] ||= []
        times << seconds if times.size < MOST_QUEUED
      end

      # A child that inherits half of a write to a store's file would finish it, in its parent's file.
      def prepare_for_fork
        @has_forked = true
        deadline = Clock.now + FORK_PATIENCE
        Thread.pass while @lock.locked? && Clock.now < deadline
      end

      # A child that has done nothing worth a round leaves no files behind.
      def finish(seconds)
        return unless @shown || served?

        BackgroundThread.hurry { BackgroundThread.new(NAME) { publish(last: true) }.await(seconds) }
      end

      private

      def served? = App.units_served != @units_before

      # A server's master would count as one more idle worker.
      def master? = App.booted && @has_forked && !served?

      # A store in files gives up the GVL several times for each figure.
      def sleep_and_publish
        due = Clock.now + @interval
        sleep @interval
        Clock.now - due > LATE ? BackgroundThread.hurry { publish } : publish
      end

      def publish(last: false)
        @lock.synchronize { Guard.attempt("publishing metrics") { hand_over(last) if @sink.ready? } }
      end

      def hand_over(last)
        interval = @reader.read unless master?
        @sink.add(interval) if interval
        @queued.to_a.each { |point, times| @sink.add_queued(point, times.shift(times.size)) if times.any? }
        show(last ? nil : interval)
        show_tuned(last ? nil : App.tuned)
      end

      def show_tuned(figures)
        @sink.show_tuned(figures) if figures
        @sink.hide_tuned if @tuned_shown && !figures
        @tuned_shown = !figures.nil?
      end

      def show(interval)
        if interval
          @sink.show(interval)
        elsif @shown
          @sink.hide
        end
        @shown = !interval.nil?
      end
    end
  end
end
