# frozen_string_literal: true

module GvlCoz
  # Writes JSON without the json gem: loading that before Bundler can clash with the program's Gemfile.
  module JsonLine
    # The value as a JSON parser would give it back.
    def self.plain(value)
      BackgroundThread.give_way if value.is_a?(Enumerable)
      case value
      when Hash then value.to_h { |key, item| [plain(key), plain(item)] }
      when Array then value.all?(Integer) ? value : value.map { |item| plain(item) }
      when String, Symbol then Text.valid(value.to_s)
      else value
      end
    end

    # Takes a plain record.
    def self.generate(record)
      "#{encode(record)}\n"
    end

    def self.encode(value)
      BackgroundThread.give_way if value.is_a?(Enumerable)
      case value
      when Hash then "{#{value.map { |key, item| "#{quote(key)}:#{encode(item)}" }.join(",")}}"
      when Array then "[#{(value.all?(Integer) ? value : value.map { |item| encode(item) }).join(",")}]"
      when String then quote(value)
      when nil then "null"
      else value.to_s
      end
    end

    def self.quote(text)
      "\"#{text.gsub(/["\\\x00-\x1f]/) { |special| format("\\u%04x", special.ord) }}\""
    end
    private_class_method :encode, :quote
  end
  private_constant :JsonLine
end
