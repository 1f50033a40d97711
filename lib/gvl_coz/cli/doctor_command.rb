# frozen_string_literal: true

require_relative "console"
require_relative "../collecting/obstacles"
require_relative "../support/figures"

module GvlCoz
  module CLI
    # `gvl_coz doctor`
    class DoctorCommand
      USAGE = "gvl_coz doctor"

      # Of napping, and in each nap: enough rounds and visits for a prediction, without keeping the user long.
      SECONDS = 6
      NAP = 0.004

      # Seconds. The clock is read at every switch of threads, so a slow one skews short holds.
      SLOWEST_CLOCK = 1e-6

      # Seconds. A 1 ms sleep that takes twice as long shows a machine too busy or too coarse to time waits on.
      WORST_OVERSLEEP = 0.001

      # How far the known answer may lie outside the prediction's interval, and how wide that may be.
      ALLOWANCE = 0.03
      WIDEST_INTERVAL = 0.25

      # Enough for a steady median, and over in well under a second.
      CLOCK_READINGS = 1000
      SLEEPS = 50

      def initialize(arguments)
        extra = CLI.option_parser(USAGE) { nil }.parse(arguments)
        raise UsageError, "doctor takes no arguments" if extra.any?
      end

      def call
        trusted = passes?("Ruby", RUBY_DESCRIPTION, Extension::PROBLEM) && machine_passes?
        puts "", trusted ? "This machine can be trusted." : "Predictions made here cannot be trusted."
        trusted ? 0 : BAD_INPUT
      end

      private

      def machine_passes?
        return false unless passes?("threads", "one native thread each", Obstacles.thread_mode)

        results = [clock_passes?, timers_pass?]
        unwinder = Native.load_unwinder
        show(unwinder ? "off" : "ok", "libunwind", unwinder || "native: targets work")
        (results << experiments_pass?).all?
      end

      def clock_passes?
        cost = median(CLOCK_READINGS) { Clock.now }
        passes?("clock", "#{(cost * 1e9).round} ns a reading",
                ("a reading takes #{(cost * 1e6).round(1)} us, which skews short slices" if cost > SLOWEST_CLOCK))
      end

      def timers_pass?
        late = median(SLEEPS) { sleep 0.001 } - 0.001
        text = "a 1 ms sleep ends #{(late * 1e6).round} us late"
        passes?("timers", text, (text if late > WORST_OVERSLEEP))
      end

      # One thread naps twice for each unit, so halving one nap raises its throughput by a third.
      def experiments_pass?
        profile = GvlCoz.profile(targets: ["region:nap", "method:Kernel#sleep"]) { take_naps }
        trouble = profile.warnings.find { |warning| warning.code.start_with?("sampling_") }
        show(trouble ? "off" : "ok", "sampler", trouble&.message || "method:, line: and wait: targets work")
        answers = { "region:nap" => 1 / 3.0, "method:Kernel#sleep" => 1.0 }.first(trouble ? 1 : 2)
        answers.map { |target, truth| answer_passes?(profile.predict(target).throughput, truth) }.all?
      end

      def take_naps
        deadline = Clock.now + SECONDS
        until Clock.now > deadline
          GvlCoz.region(:nap) { sleep NAP }
          sleep NAP
          GvlCoz.progress(:naps)
        end
      end

      def answer_passes?(estimate, truth)
        text = "predicted #{Figures.change(estimate)}; the answer is #{Figures.signed(truth)}%"
        low = estimate.low.to_f
        high = estimate.high.to_f
        covered = truth.between?(low - ALLOWANCE, high + ALLOWANCE)
        narrow = high - low <= WIDEST_INTERVAL * (1 + truth)
        passes?("experiment", text, (text unless covered && narrow))
      end

      def median(count)
        times = Array.new(count) do
          began = Clock.now
          yield
          Clock.now - began
        end
        times.sort.fetch(count / 2)
      end

      def passes?(what, finding, problem)
        show(problem ? "BAD" : "ok", what, problem || finding)
        problem.nil?
      end

      def show(verdict, what, text) = puts("#{verdict.ljust(4)} #{what.ljust(11)} #{text}")
    end
  end
end
