# frozen_string_literal: true

module GvlCoz
  # Checks on the keywords that profiles, recordings and what-ifs share.
  module Checks
    def self.number?(value) = value.is_a?(Numeric) && value.real?

    def self.seconds(value, name)
      raise TypeError, "#{name} must be a number of seconds, not #{value.class}" unless number?(value)
      raise ArgumentError, "#{name} must be zero or more seconds, not #{value}" unless value.finite? && value >= 0

      value.to_f
    end

    def self.within(value, range, name)
      whole = range.end.is_a?(Integer)
      unless whole ? value.is_a?(Integer) : number?(value)
        raise TypeError, "#{name} must be a #{"whole " if whole}number, not #{value.inspect}"
      end
      return whole ? value : value.to_f if range.cover?(value)

      raise ArgumentError, "#{name} must be from #{range.begin} to #{range.end}, not #{value}"
    end

    def self.seed(value) = within(value, 0..(1 << 62), "seed")

    def self.known(value, values, what, owner)
      return value if values.include?(value)

      others = values.empty? ? "none" : values.first(20).inspect
      raise ArgumentError, "this #{owner} has no #{what} #{value.inspect}; it has #{others}"
    end

    def self.point(point, points, owner)
      return known(Text.valid(point.to_s), points, "point", owner) if point
      return points.first if points.size <= 1

      raise ArgumentError, "this #{owner} has several points; choose one with point: #{points.inspect}"
    end

    def self.list(values, name)
      Array(values).tap { |all| raise ArgumentError, "#{name} is empty: leave it out for the default" if all.empty? }
    end

    def self.globs(scope) = scope && list(scope, "scope").map { |glob| Text.utf8(File.path(glob)) }

    def self.method_names(names)
      [names].flatten.compact.map do |name|
        next Text.utf8(name) if name.is_a?(String) && name.match?(/\A(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*[#.][^#.]+\z/)

        raise ArgumentError, "#{name.inspect} is not a method: write Worker#perform or Worker.perform"
      end
    end
  end
  private_constant :Checks
end
