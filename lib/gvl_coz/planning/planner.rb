# frozen_string_literal: true

require_relative "assumptions"
require_relative "caveats"
require_relative "choices"
require_relative "goal"
require_relative "memory"
require_relative "replays"
require_relative "sample"
require_relative "search"
require_relative "../diagnosis/server"
require_relative "../replay/verification"

module GvlCoz
  module Planning
    # Works out a plan for one point: the set-ups that meet the goal, with their figures.
    class Planner
      # A p95 rests on five of them.
      FEWEST_TIMED = 100

      # As a logarithm: how far a unit's cost may be from the recorded one, with other threads and no recorder.
      COST_ERROR = 0.07

      # The parts of its capacity at which a set-up's curve is replayed.
      CURVE = [0.1, 0.3, 0.5, 0.65, 0.75, 0.85, 0.92].freeze

      attr_reader :fleet, :goal, :label

      # Those that meet the goal, cheapest first, and why there are none as a code and a sentence.
      attr_reader :set_ups, :refusal

      def initialize(fleet, goal, label:, seed:)
        @fleet = fleet
        @goal = goal
        @label = label
        @seed = seed
        @verification = Replay::Verification.new(fleet, nil)
        @set_ups = []
        @refusal = unsound&.then { |reason| ["cannot_replay", reason] } || search
      rescue Replay::Fleet::Unanswerable => e
        @refusal = ["cannot_replay", e.message]
      end

      def sound? = refusal&.first != "cannot_replay"
      def warnings = sound? ? Caveats.new(self).warnings : [refusal].compact
      def assumptions = sound? ? Assumptions.new(self).to_a : []
      def server = @server ||= Diagnosis::Server.of(fleet.busiest.track.stacks.frames(0).map(&:first))
      def memory = @memory ||= Memory.new(fleet.models, forks: !(server.jobs? || fleet.forking.any?))
      def choices = @choices ||= Choices.new(sample, replays, threaded: threaded?)

      def replays
        @replays ||= Replays.new(fleet, sample, goal.cores, one_queue: server.jobs?, threaded: threaded?, label:,
                                                            seed: @seed)
      end

      # The p95 of units that meet no others.
      def alone = replays.p95(SetUp.new(1, 1, choices.threads.fetch(0)), 0.0)&.ratio

      def figures(set_up)
        capacity = replays.capacity(set_up)
        { **set_up.to_h, p95: p95(set_up, goal.rate), capacity:, utilisation: goal.rate / capacity,
                         connections: set_up.connections, memory: memory.for(set_up.processes),
                         cost: goal.price&.*(set_up.hosts),
                         configuration: configuration(set_up) }
      end

      # The p95 at rates from almost none to almost its capacity, and at those of the goal.
      def curve(set_up)
        rates = CURVE.map { |part| part * replays.capacity(set_up) } | [goal.rate, goal.peak]
        rates.sort.map { |rate| { rate:, **p95(set_up, rate) } }
      end

      # With no limit on the connections, or with the goal's.
      def search_within(connections) = Search.new(goal, replays, choices, most_processes:, connections:)

      private

      def sample = @sample ||= Sample.new(fleet)
      def threaded? = !(server.threads.nil? || fleet.forking.any?)

      # A program of its own that forks for each job is neither Puma nor Sidekiq.
      def configuration(set_up)
        threaded? || server.file ? server.configuration(set_up.processes, set_up.threads) : {}
      end

      def most_processes
        (1..choices.processes(goal.cores)).take_while { |count| fits?(count) }.size
      end

      def fits?(processes) = memory.for(processes).to_i <= (goal.memory || Float::INFINITY)

      def unsound
        problem = @verification.problem
        return problem if problem
        return "Its units are only counted and not timed. Mark them with GvlCoz.latency." if timed.zero?
        return if timed >= FEWEST_TIMED && Replay::Verification.new(fleet, label).real[:p95] && alone

        "A p95 takes #{FEWEST_TIMED} units#{" of #{label}" if label}. Record for longer."
      end

      def timed = sample.total(:timed_visits)

      # Returns why it found nothing.
      def search
        caveats = Caveats.new(self)
        return caveats.too_slow if alone.to_f > goal.p95
        return caveats.too_large unless fits?(1)

        found = search_within(goal.connections)
        best = found.best or return caveats.out_of_reach
        @set_ups = [best, *found.alternatives]
        nil
      end

      # Chance in the mean cost matters only as far as units queue, since the p95's own interval has the rest.
      def cost_error(set_up, queueing)
        errors = [COST_ERROR, replays.capacity_reach(set_up) * queueing, sample.error, @verification.error(:throughput)]
        Math.sqrt(errors.sum(0.0) { |error| error * error })
      end

      # A queue magnifies an error in the cost of a unit: by 1 / (1 - utilisation) at one server, and not at all where
      # nothing waits.
      def p95(set_up, rate)
        replayed = replays.p95(set_up, rate) or return {}
        queueing = (1 - (alone.to_f / replayed.ratio)).clamp(0.0, 1.0)
        cost = cost_error(set_up, queueing)
        used = rate / replays.capacity(set_up)
        below, above = [used * Math.exp(-cost), used].map do |utilisation|
          Math.hypot(cost * (1 + (queueing / (1 - utilisation))), @verification.error(:p95))
        end #: [Float, Float]
        interval = replayed.widen(below, above)
        { value: interval.ratio, low: interval.low + 1, high: interval.high + 1 }
      end
    end
  end
end
