# frozen_string_literal: true

require_relative "settings"

module GvlCoz
  # What `gvl_coz run` asks of the Ruby processes under it, passed in the environment.
  class RunOrder
    VARIABLE = "GVL_COZ_RUN"
    NUMBERS = %i[speedups warmup duration issued_at].freeze

    attr_reader :path

    def self.from_environment
      fields = ENV.fetch(VARIABLE, nil)&.split(";") or return
      all = fields.to_h { |field| decode(field) }
      single = all.slice(:warmup, :duration, :native, :until_settled).transform_values(&:first)
      new(all.fetch(:path).first, Settings.new(**all.except(:path, :issued_at), **single),
          all.fetch(:issued_at).first)
    end

    def self.decode(field)
      name, *values = field.split(",")
      key = name.to_s.to_sym
      texts = values.map { |value| Text.utf8(value.unpack1("m0").to_s) }
      [key, NUMBERS.include?(key) ? texts.map(&:to_f) : texts]
    end
    private_class_method :decode

    def initialize(path, settings, issued_at = Clock.now)
      @path = path
      @settings = settings
      @issued_at = issued_at
    end

    def to_environment
      fields = @settings.to_h.merge(path:, issued_at: @issued_at).filter_map do |key, value|
        [key, *[value].flatten.map { |each| [each.to_s].pack("m0") }].join(",") if value
      end
      { VARIABLE => fields.join(";") }
    end

    # Warm-up and duration run from the command's start, for processes that begin later too.
    # Nil once the duration is over.
    def remaining_settings
      left = @settings.warmup - (Clock.now - @issued_at)
      duration = @settings.duration&.+([left, 0.0].min)
      Settings.new(**@settings.to_h, warmup: [left, 0.0].max, duration:) unless duration && duration <= 0
    end
  end
  private_constant :RunOrder
end
