# frozen_string_literal: true

require_relative "experimenter"
require_relative "summary_writer"
require_relative "whole_run"
require_relative "window_runner"
require_relative "../collecting/holds"
require_relative "../collecting/obstacles"
require_relative "../support/guard"

module GvlCoz
  module Experiments
    # A profile's part in its Lifecycle. However it ends, the delays do too.
    class Worker
      # Between summaries, where no experiment can run.
      IDLE_POLL = 1.0

      attr_reader :log

      def initialize(settings, log)
        @settings = settings
        @log = log
        @obstacle = Obstacles.thread_mode # Here, since a fiber scheduler belongs to the calling thread.
        turn = settings.turn unless @obstacle
        @whole_run = turn && WholeRun.new(settings, log, turn)
      end

      def thread_name = "gvl_coz"
      def time_limit = @settings.duration&.+(@settings.warmup)

      def open
        log.header(@settings)
        Holds.take(:profile) { Native.begin_profile }
        @holding = true
        @settings.max_delay&.then { |seconds| Native.cap_unit_delay(seconds) }
        @summaries = SummaryWriter.new(log)
      end

      def started(_thread) = @whole_run&.begin

      def run(stopper)
        Native.become_controller
        whole_run = @whole_run
        return follow(whole_run, stopper) if whole_run

        warm_up(stopper)
        obstacle = @obstacle || (@experimenter = Experimenter.new(@settings, log, stopper, @summaries)).run
        log.warning("unsupported_thread_mode", obstacle)
        Guard.say(obstacle) if log.keeps_records?
        loop do
          @summaries.undelayed { stopper.sleep(IDLE_POLL) }
          @summaries.summarize_if_due
        end
      end

      def halt
        @whole_run&.finish
        yield
        WindowRunner.stop_delaying
      end

      def conclude
        WindowRunner.stop_delaying
        log.warning("profile_full", "The profile reached its size limit and ended early.") if log.full?
        (@experimenter || @whole_run)&.conclude
        @summaries.summarize(final: true)
      end

      def give_up(error)
        message = "stopped measuring: #{Native.fault || "#{error.message} (#{error.class})"}"
        Guard.say(message) unless Native.fault # The C core has said so already.
        log.warning("fault", "gvl_coz #{message}. Please report this.")
      end

      def close
        Holds.release(:profile) { Native.end_profile } if @holding
        log.close
      end

      private

      def follow(whole_run, stopper)
        whole_run.delays? ? @summaries.delaying { whole_run.follow(stopper) } : whole_run.follow(stopper)
      end

      def warm_up(stopper)
        return unless @settings.warmup.positive?

        stopper.sleep(@settings.warmup)
        Native.forget_visits
        @summaries.restart
      end
    end
  end
end
