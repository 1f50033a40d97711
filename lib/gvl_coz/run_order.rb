# frozen_string_literal: true

require_relative "recorder/settings"
require_relative "settings"

module GvlCoz
  # What `gvl_coz run` or `record` asks of the Ruby processes under it, passed in the environment.
  class RunOrder
    VARIABLE = "GVL_COZ_RUN"
    NUMBERS = %i[speedups warmup duration max_delay issued_at keep dump_on_wait buffer interval].freeze
    FLAGS = %i[native until_settled replay stacks samply recording].freeze
    LISTS = %i[targets speedups scope progress latency turn].freeze

    attr_reader :path

    def self.from_environment
      fields = ENV.fetch(VARIABLE, nil)&.split(";") or return
      all = fields.to_h { |field| decode(field) }
      kind = all[:recording] ? Recorder::Settings : Settings
      new(all.fetch(:path), kind.new(**all.except(:path, :issued_at, :recording)), all.fetch(:issued_at))
    end

    def self.decode(field)
      name, *encoded = field.split(",")
      key = name.to_s.to_sym
      texts = encoded.map { |value| Text.utf8(value.unpack1("m0").to_s) }
      return [key, texts == ["true"]] if FLAGS.include?(key)

      values = NUMBERS.include?(key) ? texts.map(&:to_f) : texts
      [key, LISTS.include?(key) ? values : values.first]
    end
    private_class_method :decode

    def initialize(path, settings, issued_at = Clock.now)
      @path = path
      @settings = settings
      @issued_at = issued_at
    end

    def to_environment
      all = @settings.to_h.merge(path:, issued_at: @issued_at, recording: @settings.is_a?(Recorder::Settings))
      fields = all.compact.map { |key, value| [key, *[value].flatten.map { |each| [each.to_s].pack("m0") }].join(",") }
      { VARIABLE => fields.join(";") }
    end

    # Warm-up and duration run from the command's start, for processes that begin later too.
    # Nil once the duration is over.
    def remaining_settings
      left = @settings.warmup - (Clock.now - @issued_at)
      duration = @settings.duration&.+([left, 0.0].min)
      @settings.class.new(**@settings.to_h, warmup: [left, 0.0].max, duration:) unless duration && duration <= 0
    end
  end
  private_constant :RunOrder
end
