# frozen_string_literal: true

require_relative "settings"

module GvlCoz
  # What `gvl_coz run` asks of the Ruby processes under it, passed in the environment.
  class RunOrder
    VARIABLE = "GVL_COZ_RUN"

    attr_reader :path

    def self.from_environment
      fields = ENV.fetch(VARIABLE, nil)&.split(",") or return
      path, issued_at, warmup, duration, speedups, *targets = fields.map { |field| Text.utf8(field.unpack1("m0").to_s) }
      settings = Settings.new(targets: (targets unless targets.empty?), speedups: speedups.to_s.split.map(&:to_f),
                              warmup: warmup.to_f, duration: Float(duration.to_s, exception: false))
      new(path.to_s, settings, issued_at.to_f)
    end

    def initialize(path, settings, issued_at = Clock.now)
      @path = path
      @settings = settings
      @issued_at = issued_at
    end

    def to_environment
      fields = [path, @issued_at, @settings.warmup, @settings.duration, @settings.speedups.join(" "),
                *@settings.targets]
      { VARIABLE => fields.map { |field| [field.to_s].pack("m0") }.join(",") }
    end

    # Warm-up and duration run from the command's start, for processes that begin later too.
    # Nil once the duration is over.
    def remaining_settings
      left = @settings.warmup - (Clock.now - @issued_at)
      duration = @settings.duration&.+([left, 0.0].min)
      return if duration && duration <= 0

      Settings.new(targets: @settings.targets, speedups: @settings.speedups, warmup: [left, 0.0].max, duration:)
    end
  end
  private_constant :RunOrder
end
