# frozen_string_literal: true

require_relative "obstacles"
require_relative "pace"
require_relative "planner"
require_relative "stopper"
require_relative "../method_points"
require_relative "../target"

module GvlCoz
  module Experiments
    # Runs rounds of experiments until it is stopped, or the process's thread mode rules them out.
    class Experimenter
      OPENING_WINDOWS = 4
      POLL = 0.02
      SLOWEST_POLL = 0.25
      CLOSE_ENOUGH = 0.85

      # For the controller to be late by, before the C core ends an experiment by itself.
      GRACE = 10.0

      def self.stop_delaying
        Native.switch(nil, 0.0, false, 0.0)
      end

      def initialize(settings, log, stopper, journal)
        @log = log
        @stopper = stopper
        @journal = journal
        @planner = Planner.new(settings, log)
        @method_points = MethodPoints.new(progress: settings.progress, latency: settings.latency)
        @pace = Pace.new
      end

      # Returns the obstacle that ended the experiments.
      def run
        catch(:obstacle) do
          await_first_visit
          @began = Clock.now
          @planner.begin
          OPENING_WINDOWS.times { run_round(0, [Plan.new(:opening)]) }
          run_round(0, [Plan.new(:opening)]) while @planner.scouting?
          @planner.end_opening
          number = 0
          loop { run_round(number += 1, @planner.round(number)) }
        end
      ensure
        @planner.stop_scouting
      end

      def conclude
        @planner.report
        @method_points.warnings.each { |code, message| @log.warning(code, message) }
      end

      private

      def await_first_visit
        poll = POLL
        while Native.visits.empty?
          @method_points.install
          check_thread_mode
          @journal.summarize_if_due
          @stopper.sleep(poll)
          poll = [poll * 1.2, SLOWEST_POLL].min
        end
      end

      def check_thread_mode
        obstacle = Obstacles.thread_mode
        throw :obstacle, obstacle if obstacle
      end

      def run_round(number, plans)
        @method_points.install
        @began = Clock.now if @planner.screening? # Screening should stay brief.
        @planner.observe(plans.map { |plan| [plan, run_experiment(number, plan)] })
        throw :stopped if @planner.done?
        @pace.adjust(Clock.now - @began)
      end

      def run_experiment(number, plan)
        check_thread_mode
        window = plan.delays? ? @journal.delaying { conduct(plan) } : conduct(plan)
        @pace.observe(window) unless plan.delays?
        record = { "round" => number, "kind" => plan.kind.to_s, "target" => plan.target, "speedup" => plan.speedup,
                   "at" => Clock.now }.merge(window)
        @log.write("experiment", record)
        @journal.summarize_if_due
        record
      end

      def conduct(plan)
        time_limit = ((@pace.settling + @pace.length) * plan.stretch) + GRACE
        Native.switch(plan.target&.then { |target| @planner.aim(target) }, plan.speedup, plan.pays?, time_limit)
        run_window(@pace.settling, plan.stretch)
        run_window(@pace.length, plan.stretch)
        # A stop ends the delays at once, so a window that it overtook is worthless.
        Native.read_window.tap { throw :stopped if @stopper.stopped? }
      ensure
        Experimenter.stop_delaying
      end

      # `length` is in virtual time.
      def run_window(length, most_stretch)
        Native.open_window
        opened = Clock.now
        remaining = length
        while remaining.positive?
          @stopper.sleep(remaining)
          elapsed = Native.window_elapsed
          stretch = ((Clock.now - opened) / [elapsed, 1e-9].max).clamp(1.0, most_stretch)
          remaining = elapsed < length * CLOSE_ENOUGH ? (length - elapsed) * stretch : 0.0
        end
      end
    end
  end
end
