# frozen_string_literal: true

require_relative "check"
require_relative "held_rise"
require_relative "long_holds"

module GvlCoz
  module Diff
    # Judges each figure of one label, beside the other labels at its point.
    class LabelChecks
      METRICS = %i[calls releases allocations held hog blocked].freeze

      # A unit must gain this much, however large a part of its cost that is.
      LEAST = { calls: 0.5, releases: 2.0, allocations: 100.0, held: 0.0001, blocked: 0.001 }.freeze

      # Between two runs of the same code, as a standard deviation. A read releases the GVL only if its data is late.
      DRIFT = { calls: 0.0, releases: 0.1, allocations: 0.01, blocked: 0.2 }.freeze

      # Seconds for which a busy machine may keep a thread from waking, where too few labels show that it did not.
      LATE_WAKING = 0.005

      # A rise that is past the threshold, and is no rise at all only by this chance, is worth a mention.
      SUSPECT = 0.025

      # `others` are the Pairs that have enough units. `chance` is that of a false alarm from one check.
      def initialize(pair, others, threshold, chance)
        @pair = pair
        @others = others
        @threshold = threshold
        @chance = chance
        @held = HeldRise.new(pair, others.map(&:pace))
      end

      def to_a = @to_a ||= [count(:calls), count(:releases), count(:allocations), held, hog, blocked].compact

      # Whether finding nothing would mean anything.
      def telling? = @held.clock? || @pair.measured?(:calls) || @pair.measured?(:allocations) || to_a.any?(&:regressed?)

      private

      # The machine changes the releases of all labels alike, and no other count.
      def count(metric)
        return unless @pair.measured?(metric)

        rises = metric == :releases ? rises_of_others(metric) : []
        machine = rises.empty? ? 0.0 : [Median.of(rises), 0.0].max
        check(metric, own_rise(metric).less(machine)) { |chance| @pair.sure_gain(metric, chance, Math.exp(machine)) }
      end

      # With nothing to measure the machine by, only a rise that no machine explains is a finding.
      def held
        found = check_held(held_rise)
        doubted = @held.possible.map { |rise| check_held(rise) }.find(&:regressed?) if found.verdict == :passed
        return doubted.tap { doubted.verdict = :suspect } if doubted

        found if @held.clock? || found.regressed?
      end

      def check_held(rise) = check(:held, rise) { @pair.values(:held).fetch(1) * (1 - Math.exp(-rise.logarithm)) }

      def held_rise = @held_rise ||= @held.surest(@threshold, @chance)

      # Taking queries out of a loop also makes its holds longer, so the time held must have risen too. If that is
      # sure, this raises no alarm of its own, and needs no allowance for the other checks.
      def hog
        return unless @pair.measured?(:longest_hold)

        holds = LongHolds.new(@pair, machine_in(:held, held_rise))
        allowed = held&.regressed? ? SUSPECT : @chance
        sure = held_rise.logarithm > Math.log(1 + @threshold) && holds.chance(@threshold) < allowed
        before, after = holds.shares
        found = Check.new(@pair.point, @pair.label, :hog, before, after, nil, sure ? :regressed : :passed)
        locate(found, :held, held_rise)
      end

      # Waits move most with the machine, so the worst that befell any other label is allowed for.
      def blocked
        return unless @pair.measured?(:blocked) && @pair.measured?(:releases)

        rises = rises_of_others(:blocked)
        machine = [*rises, 0.0].max.to_f
        waking = rises.size < HeldRise::MANY ? LATE_WAKING * @pair.values(:releases).fetch(1) : 0.0
        allowed = waking + (@threshold * (@pair.values(:held).fetch(0) + @pair.values(:blocked).fetch(0)))
        check(:blocked, own_rise(:blocked).less(machine)) do |chance|
          @pair.sure_gain(:blocked, chance, Math.exp(machine)) - allowed
        end
      end

      def own_rise(metric) = @pair.rise(metric, LEAST.fetch(metric) / 100.0).widen(DRIFT.fetch(metric))

      def rises_of_others(metric)
        large = @others.select { |other| other.measured?(metric) && other.values(metric).min >= LEAST.fetch(metric) }
        large.map { |other| other.rise(metric).logarithm }
      end

      # The block gives what a unit gained, but for that chance.
      def check(metric, rise)
        interval = rise.interval(@chance)
        least = LEAST.fetch(metric)
        verdict = if interval.low > @threshold && yield(@chance) >= least then :regressed
                  elsif interval.change > @threshold && rise.interval(SUSPECT).low.positive? && yield(SUSPECT) >= least
                    :suspect
                  else
                    :passed
                  end
        found = Check.new(@pair.point, @pair.label, metric, *@pair.values(metric), interval, verdict)
        metric == :allocations ? locate(found, :held, held_rise) : locate(found, metric, rise)
      end

      def machine_in(metric, rise) = metric == :calls ? 1.0 : Math.exp(@pair.rise(metric).logarithm - rise.logarithm)

      def locate(found, metric, rise)
        found.site, found.share = @pair.culprit(metric, machine_in(metric, rise)) unless found.verdict == :passed
        found
      end
    end
  end
end
