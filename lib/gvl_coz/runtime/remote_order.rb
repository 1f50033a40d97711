# frozen_string_literal: true

require "json"
require_relative "../values/config"

module GvlCoz
  # An order as it lies in the app's cache store. Whoever can write there is not trusted with much: it has a mode
  # and a duration, and can say nothing else.
  class RemoteOrder
    KEY = "gvl_coz/order"
    MODES = %i[off measure continuous record].freeze
    FIELDS = %w[id mode duration at].freeze
    MOST_BYTES = 512

    # Seconds for which it is obeyed, and by which its writer's clock may be ahead.
    LIFE = 60

    attr_reader :id, :mode, :duration

    class << self
      def issue(config, mode, duration)
        mode = permitted(mode)
        raise ArgumentError, "only an order to record takes a duration" if duration && mode != :record

        duration = Config.seconds(duration || config.duration, Config::DURATIONS, "duration")
        cache = config.orders or raise Error, "there is nowhere to write an order: set config.gvl_coz.orders"
        write(cache, JSON.generate(id: Random.new.bytes(8).unpack1("H*"), mode:, duration:, at: Time.now.to_f))
      end

      # As plain text, so that nothing is unmarshalled on our account where the store can avoid it.
      def read(cache) = cache.read(KEY, raw: true)

      # Raises ArgumentError for anything but an order.
      def parse(text)
        raise ArgumentError, "it is not a short text" unless text.is_a?(String) && text.bytesize <= MOST_BYTES

        fields = JSON.parse(Text.valid(text))
        unless fields.is_a?(Hash) && fields.keys.sort == FIELDS.sort
          raise ArgumentError, "it must have #{FIELDS.join(", ")} and nothing else"
        end

        new(fields["id"], fields["mode"], fields["duration"], fields["at"])
      rescue JSON::ParserError
        raise ArgumentError, "it is not JSON"
      end

      def permitted(mode)
        MODES.find { |known| known.to_s == mode.to_s } or
          raise ArgumentError, "an order must be one of #{MODES.join(", ")}, not #{mode.inspect}"
      end

      private

      # Rails' stores swallow their own failures, and its null store keeps nothing.
      def write(cache, text)
        kept = cache.write(KEY, text, raw: true, expires_in: LIFE) && read(cache)
      rescue StandardError => e
        raise Error, "cannot write the order: #{e.message} (#{e.class})"
      else
        raise Error, "the cache store (#{cache.class}) did not keep the order" unless kept
      end
    end

    def initialize(id, mode, duration, at)
      raise ArgumentError, "its id is malformed" unless id.is_a?(String) && id.match?(/\A\h{16}\z/)
      raise ArgumentError, "its time is not a number" unless at.is_a?(Float) || at.is_a?(Integer)
      raise ArgumentError, "it is dated in the future, so check the hosts' clocks" if at > Time.now.to_f + LIFE

      @id = id
      @mode = RemoteOrder.permitted(mode)
      @duration = Config.seconds(duration, Config::DURATIONS, "duration")
      @at = at.to_f
    end

    def expired? = Time.now.to_f > @at + LIFE
  end
  private_constant :RemoteOrder
end
