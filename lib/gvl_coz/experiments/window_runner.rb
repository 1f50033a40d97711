# frozen_string_literal: true

module GvlCoz
  module Experiments
    # Runs one experiment: switches to it, lets the program settle, and returns what its window counted.
    class WindowRunner
      # Of a window's length. Waking again for the rest would disturb the program, and a short window is still exact.
      CLOSE_ENOUGH = 0.85
      # For our thread to be late by, before the C core ends an experiment by itself.
      GRACE = 10.0

      def self.stop_delaying = Native.switch(nil, 0.0, false, 0.0)

      def initialize(stopper, planner)
        @stopper = stopper
        @planner = planner
      end

      def alone(plan, pace)
        under(plan, (pace.settling + pace.length) * plan.stretch, paced: false) do
          run_window(pace.settling, plan.stretch)
          run_window(pace.length, plan.stretch)
        end
      end

      # Every clock is held to one rate, so that a process with nothing to do keeps the same time as a busy one.
      # Nil if it came too late to settle. It is delayed all the same, or it would take the others' load.
      def in_step(scheduled)
        punctual = false
        window = under(scheduled.plan, scheduled.closes_at - Clock.now, paced: true) do
          punctual = Clock.now < scheduled.opens_at
          @stopper.sleep(scheduled.opens_at - Clock.now)
          Native.open_window
          @stopper.sleep(scheduled.closes_at - Clock.now)
        end
        window.merge("crew" => scheduled.crew) if punctual
      end

      private

      def under(plan, seconds, paced:)
        Native.set_paced(paced)
        aim = plan.target&.then { |target| @planner.aim(target) }
        Native.switch(aim, plan.speedup, plan.pays?, seconds + GRACE)
        yield
        # A stop ends the delays at once, so a window that it overtook is worthless.
        Native.read_window.tap { throw :stopped if @stopper.stopped? }
      ensure
        WindowRunner.stop_delaying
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
          unfinished = elapsed < length * CLOSE_ENOUGH
          remaining = unfinished ? (length - elapsed) * stretch : 0.0
        end
      end
    end
  end
end
