# frozen_string_literal: true

require_relative "../text"

module GvlCoz
  module Experiments
    # Writes JSON without the json gem: loading that before Bundler can clash with the program's Gemfile.
    module JsonLine
      def self.generate(record)
        "#{encode(record)}\n"
      end

      def self.encode(value)
        case value
        when Hash then "{#{value.map { |key, item| "#{quote(key.to_s)}:#{encode(item)}" }.join(",")}}"
        when Array then "[#{(value.all?(Integer) ? value : value.map { |item| encode(item) }).join(",")}]"
        when String, Symbol then quote(value.to_s)
        when nil then "null"
        else value.to_s
        end
      end

      def self.quote(text)
        "\"#{Text.valid(text).gsub(/["\\\x00-\x1f]/) { |special| format("\\u%04x", special.ord) }}\""
      end
      private_class_method :encode, :quote
    end
  end
end
