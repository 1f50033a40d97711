# frozen_string_literal: true

require_relative "continuous_checks"
require_relative "limits"
require_relative "tuner_checks"
require_relative "../stacks/target"
require_relative "../support/checks"

module GvlCoz
  # What a profile or a recording was asked to do, checked.
  class Settings
    DEFAULT_SPEEDUPS = [Target::USUAL_SPEEDUP].freeze

    # Nearer to 1, the delays grow without bound.
    MAX_SPEEDUP = 0.9

    # Stacks take at most another 8 MB.
    DEFAULT_BUFFER = 24 * 1024 * 1024

    # Bytes. What lies outside is more likely a slip of units than a wish.
    BUFFERS = (256 * 1024)..(1024**3)

    # Seconds between samples. Shorter ones cost the program more, and longer ones miss short calls.
    INTERVALS = 0.001..0.02

    # Seconds, up to a day.
    KEEPS = 0.01..86_400.0
    DUMP_WAITS = 0.001..86_400.0

    # With their defaults. `targets` is nil to have them chosen, `duration` for no limit, and `keep` unless it is a
    # flight recorder. Server processes of one host with the same `crew` run their experiments in step. `turn` is one
    # run's part in `--end-to-end`.
    SHARED = { warmup: 0.0, duration: nil, native: false, progress: [], latency: [] }.freeze
    DEFAULTS = {
      profile: { **SHARED, targets: nil, speedups: DEFAULT_SPEEDUPS, scope: nil, until_settled: false, replay: false,
                           max_delay: nil, turn: nil, crew: nil },
      recording: { **SHARED, stacks: true, buffer: DEFAULT_BUFFER, interval: INTERVALS.begin, keep: nil,
                             dump_on_wait: nil, samply: false }
    }.freeze
    FLAGS = %i[native until_settled replay stacks samply].freeze

    CHECKS = {
      warmup: ->(value) { Checks.seconds(value, "warmup") },
      duration: ->(value) { Checks.seconds(value, "duration") },
      progress: ->(names) { Checks.method_names(names) },
      latency: ->(names) { Checks.method_names(names) },
      targets: ->(targets) { Checks.list(targets, "targets").map { |target| Target.live(target) }.uniq },
      speedups: ->(values) { Checks.list(values, "speedups").map { |value| speedup(value) }.uniq },
      scope: ->(globs) { Checks.globs(globs) },
      max_delay: ->(value) { Checks.within(value, Limits::MAX_DELAYS, "max_delay") },
      buffer: ->(bytes) { Checks.within(bytes.is_a?(Float) ? bytes.round : bytes, BUFFERS, "buffer") },
      interval: ->(value) { Checks.within(value, INTERVALS, "interval") },
      keep: ->(value) { Checks.within(value, KEEPS, "keep") },
      dump_on_wait: ->(value) { Checks.within(value, DUMP_WAITS, "dump_on_wait") },
      **%i[tune tune_threads].to_h { |name| [name, TunerChecks.method(name)] },
      **%i[segment every retain store orders release].to_h { |name| [name, ContinuousChecks.method(name)] }
    }.freeze

    def self.check(name, value)
      return :all if name == :stacks && value.to_s == "all"
      return value ? true : false if FLAGS.include?(name)
      return unless value

      CHECKS.key?(name) ? CHECKS.fetch(name).call(value) : value
    end

    def self.speedup(value, most = MAX_SPEEDUP)
      raise TypeError, "a speedup must be a number, not #{value.class}" unless Checks.number?(value)
      return value.to_f.round(6) if value.to_f.between?(0, most)

      raise ArgumentError, "a speedup is a fraction from 0 to #{most} (0.5 is half the time), not #{value}"
    end

    # `kind` is :profile or :recording, and `given` has only what was asked for.
    attr_reader :kind, :given

    def initialize(kind, **given)
      unknown = (given.keys - DEFAULTS.fetch(kind).keys).first
      raise ArgumentError, "unknown keyword: #{unknown.inspect}" if unknown

      @kind = kind
      @given = given.to_h { |name, value| [name, Settings.check(name, value)] }.compact
      @all = DEFAULTS.fetch(kind).merge(@given)
      check_recording if kind == :recording
    end

    (DEFAULTS.values.flat_map(&:keys).uniq - FLAGS).each { |name| define_method(name) { @all.fetch(name) } }

    def with(**changes) = Settings.new(kind, **given, **changes)

    def native? = @all.fetch(:native) || @all[:targets].to_a.any? { |target| Target.new(target).kind == "native" }
    def until_settled? = @all.fetch(:until_settled)
    def replay? = @all.fetch(:replay)
    def stacks? = @all.fetch(:stacks) != false
    def all_stacks? = @all.fetch(:stacks) == :all || ENV["GVL_COZ_ALL_STACKS"] == "1"
    def sample_period = (interval if stacks?)
    def samply? = @all.fetch(:samply)
    def default_speedups? = !given.key?(:speedups)
    def sampled_targets? = targets.to_a.any? { |target| Target.new(target).sampled? }

    # Whether to look for candidates, in a program that has entered these regions.
    def discovers?(regions)
      unmarked = regions.all? { |name| Target.new(name).event? }
      targets.nil? && (unmarked || native? || !scope.nil?)
    end

    private

    def check_recording
      raise ArgumentError, "dump_on_wait needs keep, which says how many seconds to write" if dump_on_wait && !keep
      raise ArgumentError, "native stacks cannot be taken while stacks are turned off" if native? && !stacks?
    end
  end
  private_constant :Settings
end
