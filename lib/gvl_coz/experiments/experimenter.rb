# frozen_string_literal: true

require_relative "obstacles"
require_relative "pace"
require_relative "schedule"
require_relative "stopper"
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
        @settings = settings
        @log = log
        @stopper = stopper
        @journal = journal
        @schedule = Schedule.new(settings.speedups)
        @pace = Pace.new
      end

      # Returns the obstacle that ended the experiments.
      def run
        catch(:obstacle) do
          await_first_visit
          @began = Clock.now
          OPENING_WINDOWS.times { run_round(0, [Plan.new(:opening)]) }
          number = 0
          loop { run_round(number += 1, @schedule.round(number, targets)) }
        end
      end

      private

      def await_first_visit
        poll = POLL
        while Native.visits.empty?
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

      def targets
        entered = Native.regions.map { |name| Target.for_region(name) }
        @settings.targets&.intersection(entered) || entered
      end

      def run_round(number, plans)
        plans.each do |plan|
          check_thread_mode
          window = plan.delays? ? @journal.delaying { conduct(plan) } : conduct(plan)
          @pace.observe(window) unless plan.delays?
          @log.write("experiment", { round: number, kind: plan.kind, target: plan.target, speedup: plan.speedup,
                                     at: Clock.now }.merge(window))
          @journal.summarize_if_due
        end
        @pace.adjust(Clock.now - @began)
      end

      def conduct(plan)
        time_limit = ((@pace.settling + @pace.length) / (1 - plan.speedup)) + GRACE
        target = plan.target
        Native.switch(target && Target.region_name(target), plan.speedup, plan.pays?, time_limit)
        run_window(@pace.settling, plan.speedup)
        run_window(@pace.length, plan.speedup)
        # A stop ends the delays at once, so a window that it overtook is worthless.
        Native.read_window.tap { throw :stopped if @stopper.stopped? }
      ensure
        Experimenter.stop_delaying
      end

      # Virtual time passes at between 1 - speedup and 1 times the real rate.
      def run_window(length, speedup)
        Native.open_window
        opened = Clock.now
        remaining = length
        while remaining.positive?
          @stopper.sleep(remaining)
          elapsed = Native.window_elapsed
          stretch = ((Clock.now - opened) / [elapsed, 1e-9].max).clamp(1.0, 1 / (1 - speedup))
          remaining = elapsed < length * CLOSE_ENOUGH ? (length - elapsed) * stretch : 0.0
        end
      end
    end
  end
end
