# frozen_string_literal: true

require_relative "../collecting/obstacles"
require_relative "../stacks/call_tree"
require_relative "../stacks/scope"
require_relative "../stacks/target"
require_relative "../support/process_facts"

module GvlCoz
  module Experiments
    # A profile's use of the sampler: it aims experiments at targets, and records their shares of time.
    class Sampling
      LIBRARIES_LISTED = 5
      FILES_LISTED = 3

      # For the hint beside a misspelt target.
      NAMES_LISTED = 600

      # With no analyst to tell them apart, the methods with the most time of their own are all measured.
      # Code outside any method is known by its line.
      PLAIN_CHOICES = 5
      AIMS = { "gc" => :gc, "gvl" => :gvl, "wait" => :waits }.freeze

      def initialize(settings, log)
        @settings = settings
        @log = log
        @earlier_times = "".b
        @waited = 0.0
      end

      def start
        ProcessFacts.follow_yjit
        problem = Platform.stack_problem || Native.start_sampling(native?)
        return @log.warning("sampling_unavailable", "Only regions, gc and gvl can be targets: #{problem}.") if problem

        @began = @asked_at = Clock.now
        @folders = Scope.folders
        @tree = CallTree.new(Scope.new(@settings.scope, @folders), Native)
      end

      def started? = !@tree.nil?

      # Without samples, experiments on stacks would speed nothing up.
      def running? = started? && Native.sampler_trouble != :signal_taken

      def seen(targets) = targets.select { |target| Target.new(target).sampled? && @tree&.seen?(target) }

      # Points the C core at the target, and returns what Native.switch takes for it.
      def aim(spelling)
        target = Target.new(spelling)
        return target.region_name if target.region?

        tree = @tree
        lines = tree.aim_for(stand_in(tree, spelling)) if tree && target.sampled?
        BackgroundThread.give_way
        Native.aim(lines) if lines
        AIMS.fetch(target.kind, :stack)
      end

      # Records these targets' shares so far.
      def report(targets, screened)
        tree = @tree or return
        ProcessFacts.follow_yjit
        tree.times = read_times(tree.refresh)
        @waited = Native.gvl_waits
        shares = targets.to_h { |target| [target, describe(tree, target)] }.compact
        @log.write("survey", began: @began, at: Clock.now, screened:, seen: seen(targets), targets: shares,
                             libraries: libraries(tree), names: names(tree), waited: @waited)
        code, message = Obstacles.sampler_trouble
        @log.warning(code, message) if code && message
      end

      # After a report. Asks for the candidates in the time since the last such question.
      def add_to(question)
        tree = @tree or return
        question.add(search: { seconds: Clock.now - @asked_at, scope: @settings.scope, folders: @folders })
        question.add_list(:frames, tree.frames.rows)
        { "calls" => tree.calls, "times" => tree.times, "earlier_times" => @earlier_times }.each do |name, bytes|
          question.attach(name, bytes)
        end
        @asked_at = Clock.now
        @earlier_times = tree.times
      end

      # After a report.
      def plain_choice
        tree = @tree or return []
        times = Hash.new(0.0)
        tree.places.lines.each { |number, line, time| times[tree.frames.targets_at(number, line).first] += time }
        times.except(nil).max_by(PLAIN_CHOICES) { |_target, time| time }.map(&:first)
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
        @log.warning("line_hidden", "The JIT hides which line #{Target.new(method).name} is at, so the predictions " \
                                    "for #{target} are for that whole method. Run without YJIT or ZJIT to tell its " \
                                    "lines apart.")
        method
      end

      def read_times(tree)
        1.step(tree.calls.bytesize / Native::CALL_BYTES, Native::CALLS_AT_ONCE).with_object("".b) do |first, times|
          times << Native.call_times(first.to_int)
          BackgroundThread.give_way
        end
      end

      def share(tree, time) = time / [tree.places.active + tree.places.queued + @waited, 1e-9].max

      def describe(tree, target)
        return unless Target.new(target).sampled?

        aimed = stand_in(tree, target)
        spent = tree.time_under(aimed)
        return unless spent.last_seen.positive?

        { share: share(tree, spent.active + spent.queued), first: spent.first_seen, last: spent.last_seen,
          files: files(tree, aimed) }
      end

      # For a report's --scope, whose globs may be written for any of the spellings.
      def files(tree, target)
        paths = tree.aim_for(target).keys.filter_map { |number| tree.frames[number].path }.uniq
        paths.first(FILES_LISTED).flat_map { |path| tree.scope.spellings(path) }
      end

      # A method and its blocks are several frames with one name.
      def libraries(tree)
        times = Hash.new(0.0)
        tree.places.libraries.each { |number, _line, time| times[tree.frames[number].name] += time }
        times.max_by(LIBRARIES_LISTED) { |_name, time| time }.to_h.transform_values { |time| share(tree, time) }
      end

      def names(tree)
        heaviest = tree.places.lines.flat_map { |number, line, _time| tree.frames.targets_at(number, line) }
        (heaviest | tree.frames.method_targets(NAMES_LISTED)).first(NAMES_LISTED)
      end
    end
  end
end
