# frozen_string_literal: true

require_relative "../support/guard"

module GvlCoz
  module Integrations
    # Where timings go. Whatever the app's own callbacks do, the request or job goes on.
    module Callbacks
      @callbacks = []
      @annotators = []

      class << self
        def add(callback) = @callbacks += [callback]

        # For a trace, whose span may end before the unit does.
        def add_annotator(annotator) = @annotators |= [annotator]

        def publish(timing, config)
          callback = config.on_unit
          return if (callback.nil? && @callbacks.empty?) || timing.delayed? || !timing.measured?

          @callbacks.each { |each_callback| tell(each_callback, timing) }
          tell(callback, timing) if callback
        end

        def annotate(timing)
          return if @annotators.empty? || !timing

          @annotators.each { |annotator| Guard.attempt("annotating a span") { annotator.call(timing) } }
        end

        # A delayed unit's times would measure the experiment.
        def payload(timing)
          times = timing.to_h
          times[:delayed] ? times.slice(:delayed, :delay) : times
        end

        private

        def tell(callback, timing) = Guard.attempt("an on_unit callback") { callback.call(timing) }
      end
    end
  end
end
