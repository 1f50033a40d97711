# frozen_string_literal: true

require "gvl_coz"

module Stress
  # Makes the program's marks, and turns the gem's modes on and off at random.
  class Switcher
    WEIGHTS = { timers: 15, measure: 8, read: 6, delay: 6, mode: 50, profile: 2, recording: 2, dump: 4 }.freeze
    CHOICES = WEIGHTS.flat_map { |name, weight| [name] * weight }.freeze
    GENTLE = %i[timers measure read].freeze

    # What a switch may be told when another thread has just switched too.
    REFUSALS = /already running|is not running|has ended|the timers are off|only a flight recorder/

    # All of them, and those through GvlCoz.mode=.
    def counts = [@switches, @mode_switches]

    def initialize(seed, folder)
      @random = Random.new(seed)
      @folder = folder
      @switches = @mode_switches = 0
      @gentle_until = @same_mode_until = Time.at(0)
      GvlCoz.config.output = folder
      GvlCoz.config.segment = GvlCoz.config.every = 0.1
      GvlCoz.config.retain = 1024 * 1024
      GvlCoz.config.store = ->(path) { File.size(path) }
      GvlCoz::Middleware.new(nil, control: true)
    end

    def unit(&) = GvlCoz.latency(:job, label: "job #{@switches % 3}", &)
    def region(&) = GvlCoz.region(:part, &)
    def idle(&) = GvlCoz.idle(&)

    def forked(seed)
      @random = Random.new(seed + @switches)
      switch
    end

    def switch
      send((Time.now < @gentle_until ? GENTLE : CHOICES).sample(random: @random))
    rescue GvlCoz::Error => e
      raise unless REFUSALS.match?(e.message)
    end

    # Unless a profile or recording of the program's own is in the way.
    def enter(mode)
      GvlCoz.mode = mode
    rescue GvlCoz::Error => e
      raise unless REFUSALS.match?(e.message)
    end

    # Few profiles last until their first delay, so this starts one at once.
    def delay(aim = ["part", :gc, nil].sample(random: @random)) = GvlCoz.const_get(:Native).switch(aim, 0.9, true, 0.02)

    # Now and then it leaves the mode alone for long enough that experiments get past their opening.
    def keep_switching
      loop do
        4.times { switch }
        @gentle_until = Time.now + 2 if @random.rand(1000).zero?
        sleep @random.rand(0.001)
      end
    end

    private

    def maybe?(one_in = 2) = @random.rand(one_in).zero?
    def output(extension) = (File.join(@folder, "#{Process.pid}.#{extension}") if maybe?)
    def extras = { native: maybe?(4), latency: maybe? ? ["Stress::Worker#perform"] : [] }
    def dump = @recording&.dump(output("dump.gvlrec"))

    def timers
      GvlCoz.running? ? GvlCoz.stop : GvlCoz.start(blame: maybe?, allocations: maybe?)
      @switches += 1
    end

    def measure = GvlCoz.measure { Thread.pass }

    def read
      snapshot = GvlCoz.snapshot
      figures = [snapshot.waiting_threads, *snapshot.totals.to_h.values]
      raise "a negative figure: #{figures}" if figures.any?(&:negative?)
    end

    # Now and then `continuous` stays for long enough to begin segments, which the other switches then meet.
    def mode
      return if Time.now < @same_mode_until

      GvlCoz.mode = (%i[off measure continuous record experiment] - [GvlCoz.mode]).sample(random: @random)
      @same_mode_until = Time.now + 0.4 if GvlCoz.mode == :continuous && maybe?(8)
      @mode_switches += 1
      @switches += 1
    end

    def profile
      running = @profile
      return finish(running) if running&.running?

      targets = [nil, ["region:part"], %w[gvl gc method:Kernel#sleep]].sample(random: @random)
      @profile = GvlCoz.start_profile(output: output("jsonl"), targets:, speedups: [0.9], **extras)
      @switches += 1
    end

    def recording
      running = @recording
      return finish(running) if running&.running?

      @recording = GvlCoz.start_recording(output: output("gvlrec"), keep: (0.05 if maybe?), **extras)
      @switches += 1
    end

    def finish(running)
      running.finish
      @switches += 1
    end
  end
end
