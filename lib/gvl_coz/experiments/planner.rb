# frozen_string_literal: true

require_relative "opening_recording"
require_relative "sampling"
require_relative "schedule"
require_relative "settling_check"
require_relative "shortlist"
require_relative "../stacks/target"

module GvlCoz
  module Experiments
    # Decides what each round experiments on: the targets asked for, else the regions, else what the
    # sampler finds.
    class Planner
      SCREENING_SPEEDUP = 0.5
      CURVE = [0.25, 0.75].freeze

      # Of a window. With less GC or waiting than this, removing it all would gain next to nothing.
      WORTH_TRYING = 0.02

      # Seconds between searches for candidates: at first, and later as a part of the run so far.
      FIRST_RESURVEY = 4.0
      RESURVEY_GROWTH = 1 / 3.0

      def initialize(settings, log, advice)
        @settings = settings
        @advice = advice
        @schedule = Schedule.new(settings.speedups)
        @sampling = Sampling.new(settings, log)
        @opening = OpeningRecording.new(settings, log)
        @shortlist = Shortlist.new
        @whole_process = []
        @adopted = []
        @settling = SettlingCheck.new(Target.ranking_speedup(settings.speedups), advice)
      end

      def begin(leading:)
        @began = @resurvey_at = Clock.now
        @discovering = @settings.discovers?(Native.regions)
        @sampling.start if @discovering || @settings.sampled_targets?
        @opening.begin(discovering: @discovering, stacks: @sampling.running?) if leading && @settings.replay?
      end

      def opening? = !@opening.enough?

      # How many arms each round must have, or nil if the targets are ours to choose.
      def asked_arms = ([Target.arms(targets, @settings.speedups).size, 1].max unless @discovering)

      # A replay does in moments what screening would take many experiments for. With time for only so `few`
      # targets, there is none for screening.
      def end_opening(few)
        return unless @settings.replay? || few

        whole_process = @discovering ? [Target::GC, Target::GVL] : []
        gains = resurvey { |question| @opening.add_to(question, (@discovering ? regions : targets) | whole_process) }
        @opening.close
        candidates = targets | @shortlist.to_screen | whole_process
        @shortlist.narrow(gains) if gains
        @chosen = choose(candidates - [Target::GVL], gains.to_h, few) if few
      end

      def allow_for(longest_unit) = @schedule.allow_for(longest_unit, @settings.max_delay)
      def close = @opening.close

      def screening? = !@chosen && @shortlist.screening? && @sampling.running?
      def done? = @settings.until_settled? && @settling.settled?
      def aim(target) = @sampling.aim(target)

      def report
        @sampling.report(@settings.targets || ((@chosen || @shortlist.finalists) | @adopted), @shortlist.screened)
      end

      # Takes a plan that another process made.
      def adopt(plan)
        target = plan.target
        @adopted |= [target] if target && plan.kind == :target && Target.new(target).sampled?
      end

      def round(number)
        return @schedule.round(number, targets, []) if @chosen

        resurvey if Clock.now >= @resurvey_at && !screening?
        screened = @sampling.running? ? @shortlist.to_screen : []
        screens = screened.map { |target| Plan.new(:screen, target, SCREENING_SPEEDUP) }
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
        kinds = candidates.partition { |target| Target.new(target).event? }
        candidates.min_by(count) { |target| [-gains.fetch(target, 0.0), kinds.filter_map { _1.index(target) }.sum] }
      end

      def targets
        @chosen&.then { |chosen| return chosen }
        asked = @settings.targets
        sampled = @sampling.running? ? @sampling.seen(asked || @shortlist.finalists) : []
        return sampled + (asked & [*regions, Target::GC, Target::GVL]) if asked

        sampled + (regions - (events - @shortlist.finalists)) + @whole_process
      end

      def regions = Native.regions.map { |name| Target.for_region(name) }

      # Nobody chose these, so they compete with what the sampler finds.
      def events = @discovering && @sampling.running? ? regions.select { |target| Target.new(target).event? } : []

      def judge(results)
        results.to_h.each_value { |record| @settling.add(record) }
        @settling.end_round(targets) if results.any? { |plan, _record| plan.kind == :target }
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
        results.to_h.transform_values do |record|
          record["points"].dig(busiest, "visits").to_f / [record["elapsed"], 1e-9].max
        end
      end

      # Once the ranking has settled, the leaders get other speedups too.
      def curves
        return [] unless @discovering && @settings.default_speedups? && @sampling.running?

        @settling.leaders.product(CURVE).map { |target, speedup| Plan.new(:target, target, speedup) }
      end

      # A program can move on to other code, so the search is repeated, ever more rarely. The block adds to the
      # question, and then the replay's gains are returned.
      def resurvey
        report
        searching = @discovering && @sampling.started?
        if searching || @opening.recording?
          answer = @advice.ask(:targets) do |question|
            yield question if block_given?
            @sampling.add_to(question) if searching
          end
        end
        offer(answer ? answer.fetch(:candidates) : @sampling.plain_choice) if searching
        answer&.[](:replay)&.then { |replay| @opening.log(replay) }
        answer&.[](:gains)
      ensure
        @resurvey_at = Clock.now + [(Clock.now - @began) * RESURVEY_GROWTH, FIRST_RESURVEY].max
      end

      def offer(candidates) = @shortlist.offer(candidates + events)

      def note_whole_process(windows)
        elapsed = windows.sum(0.0) { |window| window["elapsed"] }
        { Target::GC => "gc", Target::GVL => "waited" }.each do |target, key|
          @whole_process |= [target] if windows.sum(0.0) { |window| window[key] } > elapsed * WORTH_TRYING
        end
      end
    end
  end
end
