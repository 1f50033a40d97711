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

          [*@callbacks, callback].each { |block| Guard.attempt("an on_unit callback") { block&.call(timing) } }
        end

        def annotate(timing)
          return unless timing

          @annotators.each { |annotator| Guard.attempt("annotating a span") { annotator.call(timing) } }
        end

        # A delayed unit's times would measure the experiment.
        def payload(timing) = timing.to_h.then { |times| times[:delayed] ? times.slice(:delayed, :delay) : times }
      end
    end
  end
end
