# frozen_string_literal: true

require_relative "obstacles"
require_relative "../call_tree"
require_relative "../candidates"

module GvlCoz
  module Experiments
    # Samples the program: finds candidates, aims experiments at them, and records their shares of time.
    class Survey
      LIBRARIES_LISTED = 5
      NAMES_LISTED = 300
      AIMS = { "gc" => :gc, "gvl" => :gvl, "wait" => :waits }.freeze

      def initialize(settings, log)
        @settings = settings
        @log = log
        @totals = {}
        @libraries = Hash.new(0.0)
        @time = 0.0
      end

      def start
        Native.distrust_top_line(ProcessFacts.stale_lines?)
        problem = Platform.stack_problem || Native.start_sampling(native?)
        return @log.warning("sampling_unavailable", "Only regions, gc and gvl can be targets: #{problem}.") if problem

        @began = @taken_at = Clock.now
        @tree = CallTree.new(Scope.new(@settings.scope), Native)
      end

      # Without samples, experiments on stacks would speed nothing up.
      def running? = !@tree.nil? && Native.sampler_trouble != :signal_taken

      def seen(targets) = targets.select { |target| Target.sampled?(target) && @tree&.seen?(target) }

      # Points the C core at the target, and returns what Native.switch takes for it.
      def aim(target)
        return Target.region_name(target) if Target.region?(target)

        tree = @tree
        Native.aim(tree.aim_for(stand_in(tree, target))) if tree && Target.sampled?(target)
        AIMS.fetch(Target.kind(target), :stack)
      end

      # Records these targets' shares so far, and returns the candidates since the last report.
      def report(targets, screened)
        tree = @tree or return
        Native.distrust_top_line(ProcessFacts.stale_lines?) # Rails turns YJIT on late.
        samples = tree.samples(Native.take_call_times).each { |sample| add(sample) }
        seconds = Clock.now - @taken_at
        @taken_at += seconds
        write(tree, targets, screened)
        Candidates.new(samples, seconds)
      end

      private

      def native?
        return false unless @settings.native?

        problem = Native.load_unwinder
        @log.warning("native_unavailable", "There are no native: targets, because #{problem}.") if problem
        problem.nil?
      end

      def stand_in(tree, target)
        method = @settings.targets && tree.fallback_for(target) or return target
        @log.warning("line_hidden", "YJIT hides which line #{Target.name(method)} is at, so the predictions for " \
                                    "#{target} are for that whole method. Run without YJIT to tell its lines apart.")
        method
      end

      def add(sample)
        time = sample.running + sample.outside + sample.queued
        @time += time
        library = sample.library
        @libraries[library] += sample.running if library
        sample.targets.each do |target|
          total, first, last = @totals.fetch(target) { [0.0, Float::INFINITY, 0.0] }
          @totals[target] = [total.to_f + time, [first.to_f, sample.first_seen].min, [last.to_f, sample.last_seen].max]
        end
      end

      def write(tree, targets, screened)
        hottest = @libraries.max_by(LIBRARIES_LISTED) { |_name, time| time }.to_h
        names = @totals.max_by(NAMES_LISTED) { |_name, total| total.fetch(0) }.map(&:first) | tree.method_names
        @log.write("survey", began: @began, at: @taken_at, screened:, seen: seen(targets),
                             targets: targets.to_h { |target| [target, describe(tree, target)] }.compact,
                             libraries: hottest.transform_values { |time| share(time) },
                             names: names.first(2 * NAMES_LISTED))
        code, message = Obstacles.sampler_trouble
        @log.warning(code, message) if code && message
      end

      def share(time) = time / [@time, 1e-9].max

      def describe(tree, target)
        total, first, last = @totals[tree.spelling(stand_in(tree, target))]
        { share: share(total), first:, last: } if total
      end
    end
  end
end
