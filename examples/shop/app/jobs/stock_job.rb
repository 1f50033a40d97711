# frozen_string_literal: true

# An Active Job that mostly waits for the database.
class StockJob < ActiveJob::Base
  def perform(product_id, nap = 0.001) = Product.find(product_id).stock_by_store(4, nap:)
end
