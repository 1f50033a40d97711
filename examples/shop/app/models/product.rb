# frozen_string_literal: true

# Something for sale.
class Product < ActiveRecord::Base
  # The nap stands for the network between an app and its database, which loopback lacks.
  STOCK = "SELECT quantity, pg_sleep(%<nap>f)::text FROM stocks WHERE product_id = %<id>d AND store = %<store>d"

  def price = cents / 100.0

  # One query for each store.
  def stock_by_store(stores, nap: 0.001)
    (1..stores).to_h { |store| [store, self.class.connection.select_value(format(STOCK, nap:, id:, store:))] }
  end
end
