# frozen_string_literal: true

module TunerBench
  # One kind of work. The tuner has FOLLOW seconds from the shift. Then the count that it has reached and each fixed
  # count take short turns in the same process, since the machine's speed wanders.
  class Phase
    FOLLOW = 45
    STEADY = 15
    FIXED = [1, 2, 4, 8, 16, 24].freeze
    ROUNDS = 5
    SETTLE = 0.45
    TURN = 0.85

    def initialize(name, kind, delay)
      @name = name
      @kind = kind
      @delay = delay
      @turns = Hash.new { |all, count| all[count] = [] }
    end

    def run(server)
      server.relay.delay = @delay
      server.order(@kind)
      first = server.counts.size - 1
      @following = span(FOLLOW - STEADY)
      settled = server.counts.size
      @steady = span(STEADY)
      @counts = server.counts.drop(first)
      @late_steps = server.counts.size - settled
      ROUNDS.times { |round| take_turns(server, round.odd? ? [:tuned, *FIXED].reverse : [:tuned, *FIXED]) }
      server.order("unpin")
    end

    # `whole` is the tuned server from the shift on, scaled from its own steady part to the speed of the turns.
    def results(units)
      turns = @turns.transform_values { |spans| figures(units, spans) }
      whole, steady = [[@following, @steady], [@steady]].map { |spans| figures(units, spans) }
      tuned = turns.delete(:tuned)
      { name: @name, counts: @counts, late_steps: @late_steps, tuned:, fixed: turns,
        whole: tuned.to_h { |name, value| [name, value * whole[name] / steady[name]] } }
    end

    private

    def span(seconds) = Bench.now.then { |began| sleep(seconds).then { began..Bench.now } }

    def take_turns(server, counts)
      counts.each do |count|
        server.order("pin #{count}")
        sleep SETTLE
        @turns[count] << span(TURN)
      end
    end

    def figures(units, spans)
      own = units.select { |unit| spans.any? { |span| span.cover?(unit.ended) } }
      { rate: own.size / spans.sum { |span| span.end - span.begin },
        latency: Bench.p95(own.map(&:latency)), service: Bench.p95(own.map(&:service)) }
    end
  end
end
