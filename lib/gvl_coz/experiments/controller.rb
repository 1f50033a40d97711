# frozen_string_literal: true

require_relative "experimenter"
require_relative "journal"
require_relative "stopper"
require_relative "whole_run"
require_relative "../background_thread"

module GvlCoz
  module Experiments
    # The background thread of a profile. Whatever happens in it, the delays end and the program goes on.
    class Controller
      NAME = "gvl_coz"
      IDLE_POLL = 1.0

      def initialize(settings, log)
        @settings = settings
        @log = log
        @obstacle = Obstacles.thread_mode # Here, since a fiber scheduler belongs to the calling thread.
        @stopper = Stopper.new(settings.duration&.+(settings.warmup))
        turn = settings.turn unless @obstacle
        @whole_run = turn && WholeRun.new(settings, log, turn)
        Thread.handle_interrupt(Object => :never) { launch }
        @whole_run&.begin
      end

      def running?
        @thread.alive?
      end

      def stop
        @whole_run&.finish
        @stopper.stop
        Experimenter.stop_delaying
        @thread.await
        nil
      end

      private

      def launch
        @log.header(@settings)
        begin_profile
        begin
          @journal = Journal.new(@log)
          @thread = BackgroundThread.new { control }
          @thread.name = NAME
        rescue StandardError
          end_profile
          raise
        end
      end

      def begin_profile
        problem = Native.begin_profile
        @log.close if problem
        raise Error, problem if problem

        @settings.max_delay&.then { |seconds| Native.cap_unit_delay(seconds) }
        Marks.hold(:profile)
      end

      def end_profile
        Marks.release(:profile)
        Native.end_profile
        @log.close
      end

      # The thread inherits `launch`'s mask, so a kill lands only where the ensure can follow it.
      def control
        Native.become_controller
        begin
          Thread.handle_interrupt(Object => :immediate) { catch(:stopped) { experiment } }
        ensure
          conclude
        end
      rescue StandardError => e
        give_up(e)
      ensure
        end_profile
      end

      def experiment
        whole_run = @whole_run
        return follow(whole_run) if whole_run

        warm_up
        obstacle = @obstacle || (@experimenter = Experimenter.new(@settings, @log, @stopper, @journal)).run
        @log.warning("unsupported_thread_mode", obstacle)
        warn "gvl_coz: #{obstacle}" if @log.keeps_records?
        loop do
          @journal.undelayed { @stopper.sleep(IDLE_POLL) }
          @journal.summarize_if_due
        end
      end

      def follow(whole_run)
        whole_run.delays? ? @journal.delaying { whole_run.follow(@stopper) } : whole_run.follow(@stopper)
      end

      def warm_up
        return unless @settings.warmup.positive?

        @stopper.sleep(@settings.warmup)
        Native.forget_visits
        @journal.restart
      end

      def conclude
        Experimenter.stop_delaying
        Events.release(:profile)
        @log.warning("profile_full", "The profile reached its size limit and ended early.") if @log.full?
        (@experimenter || @whole_run)&.conclude
        @journal.summarize(final: true)
      end

      def give_up(error)
        message = "stopped measuring: #{Native.fault || "#{error.message} (#{error.class})"}"
        warn "gvl_coz: #{message}" unless Native.fault # The C core has said so already.
        @log.warning("fault", "gvl_coz #{message}. Please report this.")
      end
    end
  end
  private_constant :Experiments
end
