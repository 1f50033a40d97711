# frozen_string_literal: true

require_relative "advice"
require_relative "budget"
require_relative "pace"
require_relative "planner"
require_relative "process_group"
require_relative "schedule"
require_relative "window_runner"
require_relative "../collecting/events"
require_relative "../collecting/holds"
require_relative "../collecting/method_points"
require_relative "../collecting/obstacles"
require_relative "../support/guard"

module GvlCoz
  module Experiments
    # Runs rounds of experiments until it is stopped, or the process's thread mode rules them out.
    class Experimenter
      # Windows before any delay. They set the pace, and the check for a backlog needs three of them.
      OPENING_WINDOWS = 4
      OPENING_WINDOW = 0.025 # At most, of the time that there is.

      # While no unit has finished. A program may never finish one, so the looks grow rarer.
      POLL = 0.02
      POLL_GROWTH = 1.2
      SLOWEST_POLL = 0.25

      # Well within the head start that a leader gives the other processes.
      FOLLOWING_POLL = 0.005

      def initialize(settings, log, stopper, summaries)
        @settings = settings
        @log = log
        @stopper = stopper
        @summaries = summaries
        @planner = Planner.new(settings, log, Advice.new(log, stopper))
        @runner = WindowRunner.new(stopper, @planner)
        @method_points = MethodPoints.new(progress: settings.progress, latency: settings.latency)
        @pace = Pace.new
      end

      # Returns the obstacle that ended the experiments.
      def run
        catch(:obstacle) do
          await_first_visit
          @group = join_group
          following = @group unless @group&.lead?
          @planner.begin(leading: following.nil?)
          follow(following) if following
          lead
        end
      ensure
        @planner.close
        @group&.leave
      end

      def conclude
        @method_points.remove
        @planner.report
        @method_points.warnings.each { |code, message| @log.warning(code, message) }
      end

      private

      def await_first_visit
        poll = POLL
        while Native.visits.empty?
          attach
          check_thread_mode
          @summaries.summarize_if_due
          @stopper.sleep(poll)
          poll = [poll * POLL_GROWTH, SLOWEST_POLL].min
        end
      end

      # To whatever the program has loaded since.
      def attach
        @method_points.install
        Holds.follow_events(:profile, Events.named_by(@settings.targets))
      end

      def check_thread_mode
        obstacle = Obstacles.thread_mode
        throw :obstacle, obstacle if obstacle
      end

      def join_group
        attach
        ProcessGroup.join(@settings.crew)
      rescue FileError, SystemCallError => e
        @log.warning("out_of_step", "Workers could not run their experiments in step (#{e.message}), so those that " \
                                    "share a socket will have skewed each other's.")
        nil
      end

      # Until the leader has gone.
      def follow(group)
        until group.lead?
          scheduled = group.next_experiment or next @stopper.sleep(FOLLOWING_POLL)
          throw :stopped if scheduled.plan.kind == ProcessGroup::LAST.kind
          attach
          @planner.adopt(scheduled.plan)
          @last_round = scheduled.round
          run_experiment(scheduled.round, scheduled.plan) { @runner.in_step(scheduled) }
        end
      end

      def lead
        @began = Clock.now
        @pace.limit = [@stopper.seconds_left * OPENING_WINDOW, Budget::QUICK].max
        OPENING_WINDOWS.times { run_round(0, [Plan.new(:opening)]) }
        run_round(0, [Plan.new(:opening)]) while @planner.opening?
        @planner.allow_for(@pace.longest_unit)
        @planner.end_opening(fit_to_time)
        number = @last_round.to_i
        loop { run_round(number += 1, @planner.round(number)) }
      end

      # Returns how many targets there is time for, or nil for all.
      def fit_to_time
        budget = Budget.new(@stopper.seconds_left, @pace, @planner.asked_arms)
        @pace.limit = budget.experiment
        @pace.adjust(Clock.now - @began)
        budget.shortfall&.then { |seconds| warn_too_short(seconds) }
        budget.targets
      end

      def warn_too_short(needed)
        message = "Units finish too rarely for experiments to give an answer in the #{@stopper.seconds_left.round} s " \
                  "that are left. Run for about #{(needed / 60).ceil} min, add load, or replay a recording."
        @log.warning("too_little_time", message)
        Guard.say(message)
      end

      def run_round(number, plans)
        attach
        @began = Clock.now if @planner.screening? # Screening should stay brief.
        results = plans.map { |plan| [plan, run_experiment(number, plan) { run_window(number, plan) }] } #: untyped
        @planner.observe(results.select(&:last))
        @group&.dismiss if @planner.done?
        throw :stopped if @planner.done?
        @pace.adjust(Clock.now - @began)
      end

      def run_window(number, plan)
        group = @group
        return @runner.alone(plan, @pace) unless group&.followed?

        @runner.in_step(group.post(number, plan, @pace.window_in_step(plan)))
      end

      # Returns its record, if the block returned a window.
      def run_experiment(number, plan, &)
        check_thread_mode
        window = (plan.delays? ? @summaries.delaying(&) : @summaries.undelayed(&)) or return
        @pace.observe(window) unless plan.delays?
        record = { "round" => number, "kind" => plan.kind.to_s, "target" => plan.target,
                   "speedup" => plan.speedup, "at" => Clock.now }.merge(window)
        @log.write("experiment", record)
        @summaries.summarize_if_due
        record
      end
    end
  end
end
