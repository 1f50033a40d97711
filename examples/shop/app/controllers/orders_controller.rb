# frozen_string_literal: true

# Takes an order, and leaves the rest to jobs.
class OrdersController < ActionController::API
  def create
    order = Order.create!(product_id: params.fetch(:product_id, 1))
    ReceiptJob.perform_later(order.id)
    RestockWorker.perform_async(order.product_id)
    render json: { id: order.id }, status: :created
  end
end
