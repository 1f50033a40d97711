# frozen_string_literal: true

require_relative "../support/guard"

module GvlCoz
  module Integrations
    # Reads the time at which a proxy says that a request reached it.
    module QueueHeader
      NAMES = %w[HTTP_X_REQUEST_START HTTP_X_QUEUE_START].freeze

      # In seconds, milliseconds, microseconds or nanoseconds, the first ten digits are the seconds.
      STAMP = /\A\s*(?:t=)?(\d{10})(\d{0,9})(?:\.(\d+))?/

      # A client can send the header too, and clocks differ between hosts.
      BELIEVABLE_QUEUEING = (-1.0..600.0)

      # One true stamp in a thousand ends in zeros. So many in a row were padded.
      PADDED_AFTER = 3

      @whole_in_a_row = Hash.new(0)

      class << self
        # The seconds since then, less those in which Puma read its body. Nil if they are not known.
        def queued(env)
          NAMES.each do |name|
            stamp = stamp(name, env[name]) or next
            uploading = env["puma.request_body_wait"].to_f / 1000 #: Float
            seconds = Process.clock_gettime(Process::CLOCK_REALTIME) - stamp - uploading
            return [seconds, 0.0].max if BELIEVABLE_QUEUEING.cover?(seconds)
          end
          nil
        end

        private

        def stamp(name, header)
          found = STAMP.match(String(header).b) if header
          return unless found

          fraction = "#{found[2]}#{found[3]}"
          whole?(name, fraction) ? warn_of_whole_seconds : "#{found[1]}.#{fraction}".to_f
        end

        def whole?(name, fraction)
          @whole_in_a_row[name] = fraction.match?(/[1-9]/) ? 0 : @whole_in_a_row[name] + 1
          fraction.empty? || @whole_in_a_row[name] >= PADDED_AFTER
        end

        # Such a stamp would add half a second, on average, to every request's time in the queue.
        def warn_of_whole_seconds
          Guard.warn_once(:whole_seconds, "a request's arrival was stamped in whole seconds, which is too coarse to " \
                                          "use. Have the proxy put milliseconds in X-Request-Start.")
          nil
        end
      end
    end
  end
end
