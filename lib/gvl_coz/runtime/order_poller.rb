# frozen_string_literal: true

require_relative "app_code"
require_relative "continuous/chore"
require_relative "modes"
require_relative "remote_order"
require_relative "../support/forks"
require_relative "../support/guard"

module GvlCoz
  # Takes orders from the cache store in the setting `orders`.
  class OrderPoller
    # Seconds. It sleeps first, so that a short-lived child never connects to the cache.
    PAUSE = 5.0

    # A cache with replicas can show an earlier order again.
    ORDERS_REMEMBERED = 64

    def self.start(config)
      poller = new(config)
      poller.listen
      Forks.in_child { Guard.attempt("polling for orders") { poller.listen } }
    end

    def initialize(config)
      @config = config
      @obeyed = []
    end

    def listen
      Continuous::Chore.thread("orders") do
        loop do
          sleep PAUSE
          Guard.attempt("obeying an order") { poll }
        end
      end
    end

    # A child remembers what its parent obeyed, since it is in that mode already.
    def poll
      order = fetch
      return if order.nil? || order.expired? || @obeyed.include?(order.id)

      @obeyed = [*@obeyed.last(ORDERS_REMEMBERED), order.id]
      BackgroundThread.hurry { Modes.enter(order.mode, @config, duration: order.duration, as_segment: true) }
    end

    private

    def fetch
      cache = @config.orders or return
      text = nil #: untyped
      error = AppCode.failure { text = RemoteOrder.read(cache) }
      complain(:orders_unread, "cannot read orders from the cache: #{AppCode.describe(error)}") if error
      RemoteOrder.parse(text) unless text.nil?
    rescue ArgumentError => e
      complain(:orders_junk, "ignoring what the cache has under #{RemoteOrder::KEY}: #{e.message}")
    end

    def complain(key, message)
      Guard.warn_once(key, "#{message}. This is said only once.")
      nil
    end
  end
  private_constant :OrderPoller
end
