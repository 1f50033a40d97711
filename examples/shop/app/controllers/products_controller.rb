# frozen_string_literal: true

# The catalogue. `rows` and `stores` let a benchmark really halve the work.
class ProductsController < ActionController::Base
  # Heavy on rendering.
  def index
    @products = Product.order(:id).limit(24).to_a.first(params.fetch(:rows, 24).to_i.clamp(0, 24))
  end

  # Heavy on queries.
  def show
    @product = Product.find(params[:id])
    @stock = @product.stock_by_store(params.fetch(:stores, 8).to_i.clamp(0, 8))
  end
end
