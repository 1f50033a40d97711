# frozen_string_literal: true

module GvlCoz
  # Checks on the tuner's settings.
  module TunerChecks
    TUNES = %i[off advise apply].freeze
    THREADS = 1..512

    def self.tune(value, name = "tune")
      TUNES.find { |tune| tune.to_s == value.to_s.b.strip.downcase } or
        raise ArgumentError, "#{name} must be one of #{TUNES.join(", ")}, not #{value.inspect}"
    end

    # An open end stands for the server's own count.
    def self.tune_threads(range)
      unless range.is_a?(Range) && [range.begin, range.end].compact.all?(Integer)
        raise TypeError, "tune_threads must be a range of whole numbers, such as 2..16, not #{range.inspect}"
      end

      least = range.begin || THREADS.begin
      most = range.end && range.exclude_end? ? range.end - 1 : range.end
      return least..most if THREADS.cover?(least..(most || least))

      raise ArgumentError, "tune_threads must run upwards, and lie within #{THREADS}, which #{range} does not"
    end
  end
  private_constant :TunerChecks
end
