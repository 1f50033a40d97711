# frozen_string_literal: true

require_relative "../support/guard"

module GvlCoz
  module Integrations
    # Where timings go. Whatever the app's own callbacks do, the request or job goes on.
    module Callbacks
      @callbacks = []
      @annotators = []
      @before_annotating = []

      class << self
        def add(callback) = @callbacks += [callback]

        # For a trace, whose span may end before the unit does.
        def add_annotator(annotator)
          @annotators |= [annotator]
          @before_annotating.shift.call while @before_annotating.any?
        end

        # Runs the block once there is an annotator, which may be now.
        def before_annotating(&block) = @annotators.empty? ? @before_annotating << block : yield

        def publish(unit)
          callback = unit.config.on_unit
          return if (callback.nil? && @callbacks.empty?) || unit.delayed? || !unit.measured?

          timing = unit.timing or return
          @callbacks.each { |each_callback| tell(each_callback, timing) }
          tell(callback, timing) if callback
        end

        def annotate(unit)
          timing = unit&.timing unless @annotators.empty?
          return unless timing

          @annotators.each { |annotator| Guard.attempt("annotating a span") { annotator.call(timing) } }
        end

        # A delayed unit's times would measure the experiment.
        def payload(unit_or_timing)
          times = unit_or_timing.to_h
          times[:delayed] ? times.slice(:delayed, :delay) : times
        end

        private

        def tell(callback, timing) = Guard.attempt("an on_unit callback") { callback.call(timing) }
      end
    end
  end
end
