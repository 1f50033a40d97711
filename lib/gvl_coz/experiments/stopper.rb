# frozen_string_literal: true

module GvlCoz
  module Experiments
    # The controller's sleep, which a request to stop or the end of the duration cuts short.
    class Stopper
      def initialize(seconds)
        @deadline = seconds ? Clock.now + seconds : Float::INFINITY
        @requests = Thread::Queue.new
      end

      # Safe in a signal handler.
      def stop
        @requests.close
      end

      def stopped?
        @requests.closed? || Clock.now >= @deadline
      end

      def seconds_left = @deadline - Clock.now

      # Throws :stopped rather than sleep past the end.
      def sleep(seconds)
        @requests.pop(timeout: [seconds, @deadline - Clock.now].min.clamp(0.0..)) unless stopped?
        throw :stopped if stopped?
      end
    end
  end
end
