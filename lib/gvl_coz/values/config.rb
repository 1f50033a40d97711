# frozen_string_literal: true

require_relative "limits"
require_relative "../support/app"
require_relative "../support/extension"
require_relative "../support/parts" if GvlCoz.supported?

module GvlCoz
  # The settings of the modes and the server integrations: GvlCoz.config, and `config.gvl_coz` in Rails.
  class Config
    MODES = %i[off measure record experiment continuous].freeze
    HEALTH_CHECKS = %w[/up /health /healthz /healthcheck /health_check /livez /readyz /ping].freeze
    DURATIONS = Limits::DURATIONS
    MAX_DELAYS = Limits::MAX_DELAYS
    RELEASE_VARIABLES = %w[GVL_COZ_RELEASE KAMAL_VERSION HEROKU_BUILD_COMMIT HEROKU_SLUG_COMMIT RENDER_GIT_COMMIT
                           RAILWAY_GIT_COMMIT_SHA K_REVISION DD_VERSION SENTRY_RELEASE].freeze
    private_constant :RELEASE_VARIABLES

    attr_reader :mode, :duration, :max_delay, :targets, :speedups, :scope, :skip, :label,
                :segment, :every, :retain, :store, :orders, :tune, :tune_threads
    attr_accessor :control, :server_timing, :log, :events

    # The process's own: GvlCoz.config.
    def self.current
      @current ||= new
    end

    def self.mode(value, name = "mode")
      MODES.find { |mode| mode.to_s == value.to_s.b.strip.downcase } or
        raise ArgumentError, "#{name} must be one of #{MODES.join(", ")}, not #{value.inspect}"
    end

    def self.seconds(value, range, name)
      return value.to_f if range.cover?(value)

      raise ArgumentError, "#{name} must be from #{range.begin} to #{range.end} seconds, not #{value.inspect}"
    end

    def initialize
      @mode = :off
      @duration = 120.0
      @max_delay = 1.0
      @skip = HEALTH_CHECKS
      @control = @server_timing = false
      @log = true
      @events = []
      self.segment = self.every = self.retain = self.tune = nil
    end

    # The mode to boot in. GvlCoz.mode= switches a running process.
    def mode=(mode)
      @mode = Config.mode(mode, "config.gvl_coz.mode")
    end

    # GVL_COZ_MODE wins, so that one deploy can differ from the rest.
    def boot_mode
      asked = ENV.fetch("GVL_COZ_MODE", "")
      asked.empty? ? mode : Config.mode(asked, "GVL_COZ_MODE")
    end

    # How long `record` and `experiment` last.
    def duration=(seconds)
      @duration = Config.seconds(seconds, DURATIONS, "duration")
    end

    # The most that experiments may delay one unit by.
    def max_delay=(seconds)
      @max_delay = Config.seconds(seconds, MAX_DELAYS, "max_delay")
    end

    def targets=(targets)
      @targets = checked(:targets, targets)
    end

    def speedups=(speedups)
      @speedups = checked(:speedups, speedups)
    end

    def scope=(globs)
      @scope = checked(:scope, globs)
    end

    # Those of the mode `continuous` and of the tuner, with their defaults, which nil brings back.
    { segment: 20.0, every: 300.0, retain: 256 << 20, store: nil, orders: nil, release: nil,
      tune: :off, tune_threads: nil }.each do |name, default|
      define_method("#{name}=") do |value|
        # @type self: Config
        instance_variable_set("@#{name}", checked(name, value) || default)
        App.on_tune&.call if name == :tune
      end
    end

    # The name of the deploy, which each file has in its header.
    def release
      @release || ENV.values_at(*RELEASE_VARIABLES).find { |name| name && !name.empty? }
    end

    # The folder for profiles, recordings and control.
    def output
      File.expand_path(@output || "tmp/gvl_coz", App.root || ".")
    end

    def output=(folder)
      @output = folder && File.path(folder)
    end

    # The requests to leave out: a list of paths and patterns, or something to call with the Rack env.
    def skip=(paths)
      @skip = paths.respond_to?(:call) ? paths : Array(paths)
    end

    # Called with the Rack env once the app has answered. It names the request, or returns nil.
    def label=(callable)
      @label = callable(callable, "label")
    end

    # Called with the UnitTiming of each request and job that no experiment delayed.
    def on_unit(&block)
      block ? @on_unit = block : @on_unit
    end

    def on_unit=(callable)
      @on_unit = callable(callable, "on_unit")
    end

    # A copy, with these changed.
    def with(settings)
      settings.each_with_object(dup) do |(name, value), copy|
        raise ArgumentError, "gvl_coz has no setting #{name.inspect}" unless respond_to?("#{name}=")

        copy.public_send("#{name}=", value)
      end
    end

    private

    def checked(name, value)
      return value || nil unless value && GvlCoz.supported?

      Parts.load("values/settings")
      Settings.check(name, value)
    end

    def callable(value, name)
      return value if value.nil? || value.respond_to?(:call)

      raise TypeError, "#{name} must respond to call, and #{value.class} does not"
    end
  end
end
