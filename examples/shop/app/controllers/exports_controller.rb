# frozen_string_literal: true

# Hogs the GVL.
class ExportsController < ActionController::Base
  def show
    send_data to_csv(Product.order(:id).to_a), filename: "products.csv"
  end

  private

  def to_csv(products)
    CSV.generate do |csv|
      products.each { |product| csv << [product.name, helpers.number_to_currency(product.price), product.description] }
    end
  end
end
