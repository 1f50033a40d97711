# frozen_string_literal: true

# A plain Sidekiq job.
class RestockWorker
  include Sidekiq::Job

  def perform(product_id)
    empty = Product.find(product_id).stock_by_store(4).select { |_store, quantity| quantity.zero? }
    logger.info("Restock stores #{empty.keys.to_sentence}") if empty.any?
  end
end
