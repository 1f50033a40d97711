# frozen_string_literal: true

require_relative "callbacks"
require_relative "log_words"
require_relative "request"
require_relative "serving"
require_relative "solid_queue_hook"
require_relative "../collecting/events"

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
        unit = request.get_header(Request::UNIT)
        return unless unit&.timed?

        payload[:gvl_coz] = Callbacks.payload(unit)
        Callbacks.annotate(unit)
      end
    end

    # Adds to the "Completed" line.
    module LogHook
      # After 8.1, Rails passes a structured event's payload, which it has cut down and filtered.
      def log_process_action(payload)
        times = payload.key?(:request) ? payload[:gvl_coz] : LogHook.times_so_far
        times && Config.current.log ? LogWords.add(super, times) : super
      end

      def self.times_so_far = ServedUnit.current&.then { |unit| Callbacks.payload(unit) if unit.timed? }
    end

    # Adds to the structured event action_controller.request_completed, of Rails 8.1 and later.
    module StructuredEventHook
      def self.install
        Constants.loaded("ActionController::StructuredEventSubscriber")&.prepend(self)
      end

      private

      def additions_for(payload)
        additions = super
        times = payload[:gvl_coz]
        additions[:gvl_coz] = times if times && Config.current.log
        additions
      end
    end

    # A query of load_async runs on another thread, where Active Record keeps its event to publish later.
    module AsyncQueryHook
      # The second is its home after 8.1.
      BUFFERS = %w[ActiveRecord::FutureResult::EventBuffer ActiveRecord::ConnectionAdapters::QueryIntent::EventBuffer]
                .freeze

      def self.install
        BUFFERS.each { |name| Object.const_get(name).prepend(self) if Object.const_defined?(name) }
      end

      def instrument(name, payload = {})
        return super unless name == Events::QUERY && block_given? && Native.followed?

        timed = proc { |kept| Events.async_query(kept) { yield kept } } #: untyped
        super(name, payload, &timed)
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
      def self.due(job)
        times = [job.enqueued_at, job.scheduled_at, SolidQueueHook.not_ready_at(job)]
        times.filter_map { |time| time&.to_f unless time.is_a?(String) }.max
      end

      def self.report(job, payload, own)
        unit = ServedUnit.current or return
        return unless unit.timed? && unit.point == App::JOB && unit.label == job.class.name

        payload[:gvl_coz] = times = Callbacks.payload(unit)
        Callbacks.annotate(unit)
        job.logger&.info { LogWords.add([], times).join(" | ") } if own&.config&.log
      end
    end
  end
end
