# frozen_string_literal: true

# An Active Job, which Sidekiq runs.
class ReceiptJob < ActiveJob::Base
  def perform(order_id)
    order = Order.find(order_id)
    order.update!(receipt: ProductsController.render(partial: "products/product", object: order.product))
  end
end
