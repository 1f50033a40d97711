# frozen_string_literal: true

require "gvl_coz"

module Stress
  # Makes the program's marks, and turns the gem's modes on and off at random.
  class Switcher
    WEIGHTS = { timers: 30, measure: 10, read: 6, mode: 12, profile: 3, recording: 3 }.freeze
    CHOICES = WEIGHTS.flat_map { |name, weight| [name] * weight }.freeze
    REFUSALS = /already running|is not running|has ended/

    attr_reader :switches

    def initialize(seed, folder)
      @random = Random.new(seed)
      @folder = folder
      @switches = 0
      GvlCoz.config.output = folder
    end

    def unit(&) = GvlCoz.latency(:job, label: "job #{@switches % 3}", &)
    def region(&) = GvlCoz.region(:part, &)
    def idle(&) = GvlCoz.idle(&)

    def forked(seed)
      @random = Random.new(seed + @switches)
      switch
    end

    def switch
      send(CHOICES.sample(random: @random))
    rescue GvlCoz::Error => e
      raise unless REFUSALS.match?(e.message)
    end

    # Some pauses are long enough for the experiments to reach their delays.
    def keep_switching
      loop do
        switch
        sleep(@random.rand(1500).zero? ? 2.0 : @random.rand(0.001))
      end
    end

    private

    def maybe = @random.rand(2).zero?
    def output(extension) = (File.join(@folder, "#{Process.pid}.#{extension}") if maybe)

    def timers
      GvlCoz.running? ? GvlCoz.stop : GvlCoz.start(blame: maybe, allocations: maybe)
      @switches += 1
    end

    def measure = GvlCoz.measure { Thread.pass }

    def read
      snapshot = GvlCoz.snapshot
      raise "a negative figure: #{snapshot.to_h}" if snapshot.waiting_threads.negative? || snapshot.totals.waited < 0
    end

    def mode
      GvlCoz.mode = (%i[off measure record experiment] - [GvlCoz.mode]).sample(random: @random)
      @switches += 1
    end

    def profile
      running = @profile
      return finish(running) if running&.running?

      targets = [nil, ["region:part"], %w[gvl gc method:Kernel#sleep]].sample(random: @random)
      @profile = GvlCoz.start_profile(output: output("jsonl"), targets:, speedups: [0.9], native: maybe && maybe)
      @switches += 1
    end

    def recording
      running = @recording
      return finish(running) if running&.running?

      @recording = GvlCoz.start_recording(output: output("gvlrec"), keep: (0.05 if maybe), native: maybe && maybe)
      @switches += 1
    end

    def finish(running)
      running.finish
      @switches += 1
    end
  end
end
