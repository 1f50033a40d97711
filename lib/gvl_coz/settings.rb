# frozen_string_literal: true

require_relative "target"

module GvlCoz
  # What a profile was asked to do, checked.
  class Settings
    DEFAULT_SPEEDUPS = [0.5].freeze
    MAX_SPEEDUP = 0.9

    # `targets` is nil for every region that the program enters; `duration` is nil for no limit.
    attr_reader :targets, :speedups, :warmup, :duration

    def self.number?(value) = value.is_a?(Numeric) && value.real?

    def self.speedup(value)
      raise TypeError, "a speedup must be a number, not #{value.class}" unless number?(value)
      return value.to_f.round(6) if value.to_f.between?(0, MAX_SPEEDUP)

      raise ArgumentError, "a speedup is a fraction from 0 to #{MAX_SPEEDUP} (0.5 is half the time), not #{value}"
    end

    def initialize(targets: nil, speedups: nil, warmup: nil, duration: nil)
      @targets = targets && list(targets, "targets").map { |target| Target.parse(target) }.uniq
      @speedups = list(speedups || DEFAULT_SPEEDUPS, "speedups").map { |speedup| Settings.speedup(speedup) }.uniq
      @warmup = seconds(warmup || 0, "warmup")
      @duration = duration && seconds(duration, "duration")
    end

    private

    def list(values, name)
      Array(values).tap { |all| raise ArgumentError, "#{name} is empty: leave it out for the default" if all.empty? }
    end

    def seconds(value, name)
      raise TypeError, "#{name} must be a number of seconds, not #{value.class}" unless Settings.number?(value)
      raise ArgumentError, "#{name} must be zero or more seconds, not #{value}" unless value.finite? && value >= 0

      value.to_f
    end
  end
  private_constant :Settings
end
