# frozen_string_literal: true

require_relative "callbacks"
require_relative "log_words"
require_relative "request"
require_relative "serving"

module GvlCoz
  module Integrations
    # Names the request, and adds its times to process_action's payload.
    module ControllerHook
      private

      def process_action(*)
        unit = request.get_header(Request::UNIT) if Native.followed?
        unit&.action = "#{controller_path}##{action_name}"
        super
      end

      def append_info_to_payload(payload)
        super
        timing = request.get_header(Request::TIMING) or return
        payload[:gvl_coz] = Callbacks.payload(timing)
        Callbacks.annotate(timing)
      end
    end

    # Adds to the "Completed" line.
    module LogHook
      def log_process_action(payload)
        times = payload[:gvl_coz]
        times && Config.current.log ? super + LogWords.for(times) : super
      end
    end

    # Makes each job a unit, unless Sidekiq's middleware has, and adds its times to perform's payload.
    module JobHook
      def instrument(operation, payload = {}, &block)
        return super unless operation == :perform && block && Native.followed?

        timed = proc do |*arguments|
          Serving.job(self.class.name, JobHook.due(self)) do |own|
            block.call(*arguments)
          ensure
            JobHook.report(self, payload, own)
          end
        end #: untyped
        super(operation, payload, &timed)
      end

      # Active Job has kept these as Strings, numbers and Times.
      def self.due(job) = [job.enqueued_at, job.scheduled_at].grep_v(String).compact.map(&:to_f).max

      def self.report(job, payload, own)
        timing = Serving.current&.timing or return
        return unless timing.point == App::JOB && timing.label == job.class.name

        payload[:gvl_coz] = times = Callbacks.payload(timing)
        Callbacks.annotate(timing)
        job.logger&.info { LogWords.for(times).join(" | ") } if own&.config&.log
      end
    end
  end
end
