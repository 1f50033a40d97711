# frozen_string_literal: true

require_relative "../support/extension"
require_relative "../support/guard"

module GvlCoz
  module Integrations
    # Reads the time at which a proxy says that a request reached it.
    module QueueHeader
      # A client can send the header too, and clocks differ between hosts.
      BELIEVABLE_QUEUEING = (-1.0..600.0)

      # One true stamp in a thousand ends in zeros. So many in a row were padded.
      PADDED_AFTER = 3

      @whole_in_a_row = Hash.new(0)

      # The seconds since then, less those in which Puma read its body. Nil if they are not known.
      def self.queued(env) = since("HTTP_X_REQUEST_START", env) || since("HTTP_X_QUEUE_START", env)

      def self.since(name, env)
        header = env[name] or return
        stamp = Native.read_stamp(String(header)) or return
        return warn_of_whole_seconds if whole?(name, stamp)

        uploading = env["puma.request_body_wait"].to_f / 1000 #: Float
        seconds = Process.clock_gettime(Process::CLOCK_REALTIME) - stamp - uploading
        [seconds, 0.0].max if BELIEVABLE_QUEUEING.cover?(seconds)
      end

      def self.whole?(name, stamp)
        @whole_in_a_row[name] = stamp == stamp.to_i ? @whole_in_a_row[name] + 1 : 0
        stamp.is_a?(Integer) || @whole_in_a_row[name] >= PADDED_AFTER
      end

      # Such a stamp would add half a second, on average, to every request's time in the queue.
      def self.warn_of_whole_seconds
        Guard.warn_once(:whole_seconds, "a request's arrival was stamped in whole seconds, which is too coarse to " \
                                        "use. Have the proxy put milliseconds in X-Request-Start.")
        nil
      end
      private_class_method :since, :whole?, :warn_of_whole_seconds
    end
  end
end
