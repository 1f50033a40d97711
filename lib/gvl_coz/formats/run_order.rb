# frozen_string_literal: true

require_relative "plain_data"
require_relative "../values/settings"

module GvlCoz
  # What `gvl_coz run` or `record` asks of the Ruby processes under it, passed in the environment.
  class RunOrder
    VARIABLE = "GVL_COZ_RUN"

    # `path` is the file to write, and `questions` the folder in which the command answers questions.
    attr_reader :path, :questions

    def self.from_environment
      text = ENV.fetch(VARIABLE, nil) or return
      path, kind, given, questions, issued_at = PlainData.load(text.unpack1("m0").to_s)
      new(path, Settings.new(kind, **given), questions, issued_at)
    end

    def initialize(path, settings, questions, issued_at = Clock.now)
      @path = Text.utf8(path)
      @settings = settings
      @questions = questions
      @issued_at = issued_at
    end

    def to_environment
      { VARIABLE => [PlainData.dump([path, @settings.kind, @settings.given, questions, @issued_at])].pack("m0") }
    end

    # Warm-up and duration run from the command's start, for processes that begin later too.
    # Nil once the duration is over.
    def remaining_settings
      warmup_left = @settings.warmup - (Clock.now - @issued_at)
      duration = @settings.duration&.+([warmup_left, 0.0].min)
      @settings.with(warmup: [warmup_left, 0.0].max, duration:) unless duration && duration <= 0
    end
  end
  private_constant :RunOrder
end
