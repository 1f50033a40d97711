# frozen_string_literal: true

require_relative "collectors"
require_relative "../support/files"
require_relative "../support/process_facts"
require_relative "../values/settings"

module GvlCoz
  # One switch of mode, as every process that it reaches will carry it out.
  class Order
    EXTENSIONS = { record: "gvlrec", experiment: "jsonl" }.freeze

    # A server records for long enough that fewer samples serve, and each one wakes a thread.
    INTERVAL = 0.01

    # `ends_at` is on the monotonic clock, which the processes of a host share.
    attr_reader :mode, :folder, :name, :ends_at

    # `changes` are to the config's duration, max_delay, targets and speedups.
    def initialize(config, mode, name: ProcessFacts.unique_name, began: Clock.now, **changes)
      @config = config.with(changes)
      @mode = mode
      @folder = @config.output
      @name = name
      @ends_at = began + @config.duration
    end

    def timed? = EXTENSIONS.key?(mode)
    def path = (File.join(folder, "#{name}.#{EXTENSIONS.fetch(mode)}") if timed?)
    def seconds_left = [ends_at - Clock.now, 0.0].max

    # On the thread that asks for the switch, so that the wait for the files is not ours.
    def load_code = timed? && Collectors.load(mode == :record ? :recording : :profile)

    # Returns the Lifecycle, or nil if there is no time left.
    def start
      duration = seconds_left
      file = path
      return unless file && duration.positive?

      Files.make_folder(folder)
      Collectors.start_automatic(settings(duration), file)
    end

    private

    def settings(duration)
      return Settings.new(:recording, duration:, interval: INTERVAL) if mode == :record

      Settings.new(:profile, duration:, targets: @config.targets, speedups: @config.speedups, scope: @config.scope,
                             max_delay: @config.max_delay, replay: true, crew: folder)
    end
  end
  private_constant :Order
end
