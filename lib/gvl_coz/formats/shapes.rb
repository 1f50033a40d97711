# frozen_string_literal: true

module GvlCoz
  # Describes what a parsed record must look like. A shape is a Hash of shapes, or anything with ===.
  module Shapes
    def maybe(shape) = ->(value) { value.nil? || fits?(value, shape) }
    def list(shape) = ->(value) { value.is_a?(Array) && value.all? { |item| fits?(item, shape) } }
    def table(shape) = ->(value) { value.is_a?(Hash) && value.each_value.all? { |item| fits?(item, shape) } }

    def tuple(*shapes)
      lambda { |value|
        value.is_a?(Array) && value.size == shapes.size && value.zip(shapes).all? do |item, shape|
          fits?(item, shape)
        end
      }
    end

    def fits?(value, shape)
      return shape === value unless shape.is_a?(Hash) # rubocop:disable Style/CaseEquality -- classes, ranges, lambdas

      value.is_a?(Hash) && shape.all? { |key, inner| fits?(value[key], inner) }
    end
  end
  private_constant :Shapes
end
