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

    # `changes` are to the config's duration, max_delay, targets and speedups. `as_segment` has each process record
    # into a segment of its own, which goes to the store.
    def initialize(config, mode, name: ProcessFacts.unique_name, began: Clock.now, as_segment: false, **changes)
      @config = config.with(changes)
      @mode = mode
      @folder = @config.output
      @name = name
      @ends_at = began + @config.duration
      @as_segment = as_segment && mode == :record
      ContinuousChecks.together(@config.segment, @config.every) if mode == :continuous
    end

    def timed? = EXTENSIONS.key?(mode)
    def path = @segment&.path || (File.join(folder, "#{name}.#{EXTENSIONS.fetch(mode)}") if timed?)
    def seconds_left = [ends_at - Clock.now, 0.0].max

    # On the thread that asks for the switch, so that the wait for the files is not ours.
    def load_code
      Collectors.load(mode == :record ? :recording : :profile) if timed?
      Parts.load("runtime/continuous/scheduler") if mode == :continuous || @as_segment
    end

    def scheduler = Continuous::Scheduler.new(@config, Settings.new(:recording, interval: INTERVAL))

    # Returns the Lifecycle, or nil if there is no time left.
    def start
      duration = seconds_left
      file = path
      return unless file && duration.positive?
      return start_segment(duration) if @as_segment

      Files.make_folder(folder)
      Collectors.start_automatic(settings(duration), file)
    end

    private

    def start_segment(duration)
      segment = @segment ||= Continuous::Segment.new(@config)
      segment.worker(settings(duration))&.then { |worker| Collectors.start_worker(worker) }
    end

    def settings(duration)
      return Settings.new(:recording, duration:, interval: INTERVAL) if mode == :record

      Settings.new(:profile, duration:, targets: @config.targets, speedups: @config.speedups, scope: @config.scope,
                             max_delay: @config.max_delay, replay: true, crew: folder)
    end
  end
  private_constant :Order
end
