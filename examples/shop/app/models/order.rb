# frozen_string_literal: true

# One product, bought.
class Order < ActiveRecord::Base
  belongs_to :product
end
