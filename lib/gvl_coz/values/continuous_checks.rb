# frozen_string_literal: true

require_relative "../support/checks"

module GvlCoz
  # Checks on the settings of the mode `continuous`.
  module ContinuousChecks
    SEGMENTS = 0.1..600.0
    GAPS = 0.1..86_400.0

    # Bytes. What lies outside is more likely a slip of units than a wish.
    RETAINED = (64 * 1024)..(1024**4)
    RELEASE_BYTES = 200

    class << self
      def segment(seconds) = Checks.within(seconds, SEGMENTS, "segment")
      def every(seconds) = Checks.within(seconds, GAPS, "every")
      def retain(bytes) = Checks.within(bytes.is_a?(Float) && bytes.finite? ? bytes.round : bytes, RETAINED, "retain")

      def store(store)
        return store if store.is_a?(Symbol) || store.respond_to?(:call) || store.respond_to?(:upload)

        raise TypeError, "store must be an Active Storage service, its name as a Symbol, or something to call with " \
                         "a path, and #{store.class} is none of those"
      end

      def orders(cache)
        return cache if %i[read write fetch].all? { |name| cache.respond_to?(name) }

        raise TypeError, "orders must be a cache store, such as Rails.cache, and #{cache.class} is not"
      end

      def release(name)
        raise TypeError, "release must be a String, not #{name.class}" unless name.is_a?(String)

        text = Text.valid(name).strip
        raise ArgumentError, "release must be at most #{RELEASE_BYTES} bytes long" if text.bytesize > RELEASE_BYTES

        text unless text.empty?
      end

      # Not as each is set, since either may come first.
      def together(segment, every)
        raise ArgumentError, "segment (#{segment} s) cannot be longer than every (#{every} s)" if segment > every
      end
    end
  end
  private_constant :ContinuousChecks
end
