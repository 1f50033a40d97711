# frozen_string_literal: true

# The catalogue. `rows`, `stores` and `nap` let a benchmark really make it faster.
class ProductsController < ActionController::Base
  # Heavy on rendering.
  def index
    @products = Product.order(:id).limit(24).to_a.first(params.fetch(:rows, 24).to_i.clamp(0, 24))
  end

  # Heavy on queries.
  def show
    @product = Product.find(params[:id])
    @stock = @product.stock_by_store(params.fetch(:stores, 8).to_i.clamp(0, 8),
                                     nap: params.fetch(:nap, 0.001).to_f.clamp(0, 0.001))
  end
end
