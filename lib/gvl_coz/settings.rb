# frozen_string_literal: true

require_relative "target"

module GvlCoz
  # What a profile was asked to do, checked.
  class Settings
    DEFAULT_SPEEDUPS = [0.5].freeze
    MAX_SPEEDUP = 0.9

    # `targets` is nil to have them chosen; `duration` is nil for no limit.
    attr_reader :targets, :speedups, :warmup, :duration, :scope, :progress, :latency, :turn

    def self.number?(value) = value.is_a?(Numeric) && value.real?

    def self.speedup(value)
      raise TypeError, "a speedup must be a number, not #{value.class}" unless number?(value)
      return value.to_f.round(6) if value.to_f.between?(0, MAX_SPEEDUP)

      raise ArgumentError, "a speedup is a fraction from 0 to #{MAX_SPEEDUP} (0.5 is half the time), not #{value}"
    end

    def initialize(targets: nil, speedups: nil, warmup: nil, duration: nil, scope: nil, native: false,
                   progress: nil, latency: nil, until_settled: false, turn: nil)
      @targets = targets && list(targets, "targets").map { |target| Target.parse(target) }.uniq
      @speedups = list(speedups || DEFAULT_SPEEDUPS, "speedups").map { |speedup| Settings.speedup(speedup) }.uniq
      @default_speedups = speedups.nil?
      @warmup = seconds(warmup || 0, "warmup")
      @duration = duration && seconds(duration, "duration")
      @scope = globs(scope)
      @native = native
      @until_settled = until_settled
      @progress = method_names(progress)
      @latency = method_names(latency)
      @turn = turn
    end

    def native? = @native ? true : (targets || []).any? { |target| Target.kind(target) == "native" }

    # Whether to look for candidates, in a program that has entered these regions.
    def discovers?(regions) = targets.nil? && (regions.empty? || native? || !scope.nil?)

    def until_settled? = @until_settled ? true : false
    def default_speedups? = @default_speedups

    def to_h
      { targets:, speedups: (speedups unless default_speedups?), warmup:, duration:, scope:, native: @native,
        progress:, latency:, until_settled: @until_settled, turn: }
    end

    private

    def list(values, name)
      Array(values).tap { |all| raise ArgumentError, "#{name} is empty: leave it out for the default" if all.empty? }
    end

    def globs(scope) = scope && list(scope, "scope").map { |glob| Text.utf8(File.path(glob)) }

    def method_names(names)
      [names].flatten.compact.map do |name|
        next name if name.is_a?(String) && name.match?(/\A(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*[#.][^#.]+\z/)

        raise ArgumentError, "#{name.inspect} is not a method: write Worker#perform or Worker.perform"
      end
    end

    def seconds(value, name)
      raise TypeError, "#{name} must be a number of seconds, not #{value.class}" unless Settings.number?(value)
      raise ArgumentError, "#{name} must be zero or more seconds, not #{value}" unless value.finite? && value >= 0

      value.to_f
    end
  end
  private_constant :Settings
end
