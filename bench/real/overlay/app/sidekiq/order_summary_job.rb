# frozen_string_literal: true

# Works an order's totals out again, and writes the mail that confirms it.
class OrderSummaryJob
  include Sidekiq::Job

  def perform(id)
    order = Spree::Order.find(id)
    order.recalculate
    Spree::OrderMailer.confirm_email(order).message.encoded
    Sidekiq.redis { |redis| redis.rpush("done", Process.clock_gettime(Process::CLOCK_MONOTONIC)) }
  end
end
