# frozen_string_literal: true

require_relative "referee"
require_relative "schedule"
require_relative "scout"
require_relative "shortlist"
require_relative "survey"

module GvlCoz
  module Experiments
    # Decides what each round experiments on: the targets asked for, else the regions, else what the
    # sampler finds.
    class Planner
      SCREENING_SPEEDUP = 0.5
      CURVE = [0.25, 0.75].freeze
      WORTH_TRYING = 0.02
      FIRST_RESURVEY = 4.0

      def initialize(settings, log)
        @settings = settings
        @schedule = Schedule.new(settings.speedups)
        @survey = Survey.new(settings, log)
        @scout = Scout.new(settings, log)
        @shortlist = Shortlist.new
        @whole_process = []
        @adopted = []
        @referee = Referee.new(Target.ranking_speedup(settings.speedups))
      end

      def begin(scout:)
        asked = @settings.targets
        @began = @resurvey_at = Clock.now
        @discovering = @settings.discovers?(Native.regions)
        @survey.start if @discovering || asked&.any? { |target| Target.sampled?(target) }
        @scout.begin(discovering: @discovering, stacks: @survey.running?) if scout && @settings.replay?
      end

      def scouting? = !@scout.enough?

      # How many arms each round must have, or nil if the targets are ours to choose.
      def asked_arms = ([Target.arms(targets, @settings.speedups).size, 1].max unless @discovering)

      # A replay does in moments what screening would take many experiments for. With time for only so `few`
      # targets, there is none for screening.
      def end_opening(few)
        return unless @settings.replay? || few

        resurvey
        candidates = targets | @shortlist.to_screen | (@discovering ? [Target::GC, Target::GVL] : [])
        gains = @scout.conclude(candidates)
        @shortlist.narrow(gains) if gains
        @chosen = choose(candidates - [Target::GVL], gains.to_h, few) if few
      end

      def allow_for(longest_unit) = @schedule.allow_for(longest_unit, @settings.max_delay)
      def stop_scouting = @scout.close

      def screening? = !@chosen && @shortlist.screening? && @survey.running?
      def done? = @settings.until_settled? && @referee.settled?
      def aim(target) = @survey.aim(target)

      def report
        @survey.report(@settings.targets || ((@chosen || @shortlist.finalists) | @adopted), @shortlist.screened)
      end

      # Takes a plan that another process made.
      def adopt(plan)
        target = plan.target
        @adopted |= [target] if target && plan.kind == :target && Target.sampled?(target)
      end

      def round(number)
        return @schedule.round(number, targets, []) if @chosen

        resurvey if Clock.now >= @resurvey_at && !screening?
        screens = @survey.running? ? @shortlist.to_screen.map { |each| Plan.new(:screen, each, SCREENING_SPEEDUP) } : []
        screening? ? screens.shuffle : (@schedule.round(number, targets, curves) + screens).shuffle
      end

      # Takes the round's plans, each with its record.
      def observe(results)
        judge(results) if ((@discovering && !@chosen) || @settings.until_settled?) && !screening?
        return if !@discovering || @chosen

        note_whole_process(results.filter_map { |plan, record| record unless plan.delays? })
        score(results)
      end

      private

      # Without gains, the sampler's heaviest take turns with the events.
      def choose(candidates, gains, count)
        kinds = candidates.partition { |target| Target.event?(target) }
        candidates.min_by(count) { |target| [-gains.fetch(target, 0.0), kinds.filter_map { _1.index(target) }.sum] }
      end

      def targets
        @chosen&.then { |chosen| return chosen }
        asked = @settings.targets
        sampled = @survey.running? ? @survey.seen(asked || @shortlist.finalists) : []
        return sampled + (asked & [*regions, Target::GC, Target::GVL]) if asked

        sampled + (regions - (events - @shortlist.finalists)) + @whole_process
      end

      def regions = Native.regions.map { |name| Target.for_region(name) }

      # Nobody chose these, so they compete with what the sampler finds.
      def events = @discovering && @survey.running? ? regions.select { |target| Target.event?(target) } : []

      def judge(results)
        results.to_h.each_value { |record| @referee.add(record) }
        @referee.end_round(targets) if results.any? { |plan, _record| plan.kind == :target }
      end

      # Most candidates gain next to nothing, so a screening round's median stands in for a baseline.
      def score(results)
        rates = rates(results)
        usual = rates.filter_map { |plan, rate| rate if screening? || !plan.delays? }.sort
        baseline = [usual.fetch(usual.size / 2, 0.0), 1e-9].max
        screens = rates.select { |plan, _rate| plan.kind == :screen }
        @shortlist.score(screens.to_h { |plan, rate| [plan.target.to_s, (rate / baseline) - 1] })
      end

      def rates(results)
        busiest = Native.visits.max_by { |_point, visits| visits }&.first
        results.to_h.transform_values do |each|
          each["points"].dig(busiest, "visits").to_f / [each["elapsed"], 1e-9].max
        end
      end

      # Once the ranking has settled, the leaders get other speedups too.
      def curves
        return [] unless @discovering && @settings.default_speedups? && @survey.running?

        @referee.leaders.product(CURVE).map { |target, speedup| Plan.new(:target, target, speedup) }
      end

      # A program can move on to other code, so the search is repeated, ever more rarely.
      def resurvey
        candidates = report
        @shortlist.offer(candidates.to_a + events) if candidates && @discovering
        @resurvey_at = Clock.now + [(Clock.now - @began) / 3, FIRST_RESURVEY].max
      end

      def note_whole_process(windows)
        elapsed = windows.sum(0.0) { |window| window["elapsed"] }
        { Target::GC => "gc", Target::GVL => "waited" }.each do |target, key|
          @whole_process |= [target] if windows.sum(0.0) { |window| window[key] } > elapsed * WORTH_TRYING
        end
      end
    end
  end
end
