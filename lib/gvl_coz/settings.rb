# frozen_string_literal: true

require_relative "checks"
require_relative "config"
require_relative "target"

module GvlCoz
  # What a profile was asked to do, checked.
  class Settings
    DEFAULT_SPEEDUPS = [0.5].freeze
    MAX_SPEEDUP = 0.9

    # `targets` is nil to have them chosen; `duration` is nil for no limit.
    attr_reader :targets, :speedups, :warmup, :duration, :scope, :progress, :latency, :turn, :max_delay

    # Server processes of one host with the same name here run their experiments in step.
    attr_reader :crew

    def self.speedup(value)
      raise TypeError, "a speedup must be a number, not #{value.class}" unless Checks.number?(value)
      return value.to_f.round(6) if value.to_f.between?(0, MAX_SPEEDUP)

      raise ArgumentError, "a speedup is a fraction from 0 to #{MAX_SPEEDUP} (0.5 is half the time), not #{value}"
    end

    def initialize(targets: nil, speedups: nil, warmup: nil, duration: nil, scope: nil, native: false,
                   progress: nil, latency: nil, until_settled: false, replay: false, max_delay: nil, turn: nil,
                   crew: nil)
      @targets = targets && Checks.list(targets, "targets").map { |target| Target.parse(target) }.uniq
      @speedups = Checks.list(speedups || DEFAULT_SPEEDUPS, "speedups").map { |each| Settings.speedup(each) }.uniq
      @default_speedups = speedups.nil?
      @warmup = Checks.seconds(warmup || 0, "warmup")
      @duration = duration && Checks.seconds(duration, "duration")
      @scope = Checks.globs(scope)
      @native = native
      @until_settled = until_settled
      @replay = replay
      @progress = Checks.method_names(progress)
      @latency = Checks.method_names(latency)
      @max_delay = max_delay && Checks.within(max_delay, Config::MAX_DELAYS, "max_delay")
      @turn = turn
      @crew = crew
    end

    def native? = @native ? true : (targets || []).any? { |target| Target.kind(target) == "native" }

    # Whether to look for candidates, in a program that has entered these regions.
    def discovers?(regions) = targets.nil? && (regions.all? { |name| Target.event?(name) } || native? || !scope.nil?)

    def until_settled? = @until_settled ? true : false
    def replay? = @replay ? true : false
    def default_speedups? = @default_speedups

    def to_h
      { targets:, speedups: (speedups unless default_speedups?), warmup:, duration:, scope:, native: @native,
        progress:, latency:, until_settled: @until_settled, replay: @replay, max_delay:, turn:, crew: }
    end
  end
  private_constant :Settings
end
