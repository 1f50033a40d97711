# frozen_string_literal: true

require_relative "../folders"
require_relative "../recorder/settings"
require_relative "../settings"

module GvlCoz
  module Modes
    # One switch of mode, as every process that it reaches will carry it out.
    class Order
      EXTENSIONS = { record: "gvlrec", experiment: "jsonl" }.freeze
      # A server records for long enough that fewer samples serve, and each one wakes a thread.
      INTERVAL = 0.01

      # `ends_at` is on the monotonic clock, which the processes of a host share.
      attr_reader :mode, :folder, :name, :ends_at

      # `changes` are to the config's duration, max_delay, targets and speedups.
      def self.from(config, mode, name: fresh_name, began: Clock.now, **changes)
        new(config.with(changes), mode, name, began)
      end

      def self.fresh_name = "#{Time.now.utc.strftime("%Y%m%d-%H%M%S.%L")}-#{host}-#{Process.pid}"
      def self.host = Text.valid(Native.hostname.to_s).gsub(/[^\w.-]/, "_")

      def initialize(config, mode, name, began)
        @config = config
        @mode = mode
        @folder = config.output
        @name = name
        @ends_at = began + config.duration
      end

      def timed? = EXTENSIONS.key?(mode)
      def path = (File.join(folder, "#{name}.#{EXTENSIONS.fetch(mode)}") if timed?)
      def seconds_left = [ends_at - Clock.now, 0.0].max

      # Returns what is running, or nil if there is no time left.
      def start
        duration = seconds_left
        file = path
        return unless file && duration.positive?

        Folders.make(folder)
        mode == :record ? record(duration, file) : experiment(duration, file)
      end

      private

      def record(duration, file)
        RunningRecording.start_automatic(Recorder::Settings.new(duration:, interval: INTERVAL), file)
      end

      def experiment(duration, file)
        settings = Settings.new(duration:, targets: @config.targets, speedups: @config.speedups, scope: @config.scope,
                                max_delay: @config.max_delay, replay: true, crew: folder)
        RunningProfile.start_automatic(settings, file)
      end
    end
  end
end
