# frozen_string_literal: true

require_relative "../checks"

module GvlCoz
  module Recorder
    # What a recording was asked to do, checked.
    class Settings
      # Stacks take at most another 8 MB.
      DEFAULT_BUFFER = 24 * 1024 * 1024
      BUFFERS = (256 * 1024)..(1024**3)
      INTERVALS = 0.001..0.02

      # `keep` is nil unless this is a flight recorder.
      attr_reader :warmup, :duration, :buffer, :keep, :dump_on_wait, :interval, :progress, :latency

      def initialize(warmup: nil, duration: nil, stacks: true, native: false, buffer: nil, keep: nil,
                     dump_on_wait: nil, samply: false, interval: nil, progress: nil, latency: nil)
        @warmup = Checks.seconds(warmup || 0, "warmup")
        @duration = duration && Checks.seconds(duration, "duration")
        @buffer = Checks.within(buffer.is_a?(Float) ? buffer.round : buffer || DEFAULT_BUFFER, BUFFERS, "buffer")
        @keep = keep && Checks.within(keep, 0.01..86_400.0, "keep")
        @dump_on_wait = dump_on_wait && Checks.within(dump_on_wait, 0.001..86_400.0, "dump_on_wait")
        @interval = Checks.within(interval || INTERVALS.begin, INTERVALS, "interval").to_f
        @flags = { stacks:, native:, samply: }.transform_values { |flag| flag ? true : false }
        @progress = Checks.method_names(progress)
        @latency = Checks.method_names(latency)
        check_combination
      end

      def stacks? = @flags.fetch(:stacks)
      def native? = @flags.fetch(:native)
      def samply? = @flags.fetch(:samply)
      def to_h = { warmup:, duration:, buffer:, keep:, dump_on_wait:, interval:, progress:, latency:, **@flags }

      private

      def check_combination
        raise ArgumentError, "dumping on a long wait needs keep, the seconds to dump" if dump_on_wait && !keep
        raise ArgumentError, "native stacks cannot be had without stacks" if native? && !stacks?
      end
    end
  end
  private_constant :Recorder
end
