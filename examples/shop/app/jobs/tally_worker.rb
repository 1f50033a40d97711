# frozen_string_literal: true

# A plain Resque job.
class TallyWorker
  def self.queue = :default
  def self.perform(product_id) = Product.find(product_id).stock_by_store(2).values.sum
end
