# frozen_string_literal: true

module GvlCoz
  module Servers
    # Where timings go. Whatever the app's own callbacks do, the request or job goes on.
    module Outlets
      @callbacks = []
      @annotators = []
      @warned = {}

      class << self
        def add(callback) = @callbacks += [callback]

        # For a trace, whose span may end before the unit does.
        def add_annotator(annotator) = @annotators |= [annotator]

        def publish(timing, config)
          callback = config.on_unit
          return if (callback.nil? && @callbacks.empty?) || timing.delayed? || !timing.measured?

          [*@callbacks, callback].each { |each| guard("an on_unit callback") { each&.call(timing) } }
        end

        def annotate(timing)
          @annotators.each { |annotator| guard("annotating a span") { annotator.call(timing) } } if timing
        end

        # A delayed unit's times would measure the experiment.
        def payload(timing) = timing.delayed? ? { delayed: true, delay: timing.delay } : timing.to_h

        def guard(what)
          yield
        rescue StandardError => e
          warn_once(what, "#{what} raised #{e.class}: #{e.message}. This is said only once.")
          nil
        end

        def warn_once(key, message)
          warn "gvl_coz: #{Text.printable(message)}" unless @warned[key]
          @warned[key] = true
        end
      end
    end
  end
end
