# frozen_string_literal: true

require_relative "../replay/change"

module GvlCoz
  module Diagnosis
    # Finds the lines at which one unit calls a service again and again by the same path, as an N+1 query does.
    class RepeatedCalls
      # `calls` were made by `units` units, and took `seconds` with the Ruby that goes with them. `lines` are the
      # user's on the way there, from the innermost to the body of the loop.
      Repeat = Struct.new(:where, :name, :query, :calls, :units, :seconds, :lines)

      # For each unit. A preload makes one query for each association, all by one path, so it needs more to count.
      REPEATED = 3
      REPEATED_PRELOADS = 10
      PRELOADER = "ActiveRecord::Associations::Preloader"

      LOOP = /[#.](?:each\w*|\w*map|collect\w*|times|upto|step|loop|sum|inject|reduce|select|filter|reject|find\w*|
                     detect|\w+_by|to_h|(?:any|all|none)\?)!?\z/x
      OF_A_LOOP = /\A(?:Array|Hash|Range|Integer|Enumerable|Enumerator|Kernel|Set)\b/
      UNIT = /\AGvlCoz\.latency\z/

      # The prediction drops all that is under the line. So the line should have this much of its calls and of its
      # time in the repeat, and must have this much of its calls.
      ONLY_CALLS = 0.95
      MOST_TIME = 0.6
      MOST_CALLS = 0.7

      # With one call left in their place.
      class Repeat
        def target = "calls:#{where}"
        def each_unit = calls.fdiv(units)
        def speedup = (1 - units.fdiv(calls)).clamp(0.0, Replay::Change::MOST_CALLS_DROPPED).round(4)
      end

      # A nil label stands for all of the point's units.
      def initialize(models, label)
        @models = models
        @label = label
        @calls_under = Hash.new(0)
      end

      def to_a
        found = @models.flat_map { |model| in_process(model) }.group_by(&:lines).values.map { |same| merge(same) }
        found.each { |repeat| repeat.where = choose_line(repeat) }.select(&:where).sort_by { -_1.seconds }.uniq(&:where)
      end

      private

      def in_process(model)
        rows = model.expenses.select { |row| row.of_job && (@label.nil? || row.label == @label) }
        rows.group_by { |row| [model.paths.own(row.stack), row.label] }.filter_map do |(own, label), same|
          counts = calls_in(same)
          next if own.zero? || counts.empty?

          own_stacks(model.paths, own).map { model.paths.where(_1) }.uniq.each { @calls_under[_1] += counts.values.sum }
          repeat(model, own, counts, same.sum(0.0, &:own_time))&.tap { |found| found.units = { [model, label] => found.units } }
        end
      end

      # Where requests were seen to leave, the waits are for their replies.
      def calls_in(rows)
        part = rows.any? { |row| row.sends.positive? } ? :sends : :waits
        rows.select { |row| row[part].positive? }.to_h { |row| [row, row[part]] }
      end

      def own_stacks(paths, own) = Enumerator.produce(own) { paths.own_caller(_1) }.take_while(&:positive?)

      def repeat(model, own, counts, seconds)
        paths = model.paths
        repeated = counts.select { |row, calls| calls >= row.callers * least(paths, row.stack, own) }
        row, = repeated.max_by(&:last)
        return unless row

        calls = repeated.values.sum
        Repeat.new(nil, model.service_name(row.stack), !model.query_name(row.stack).nil?, calls, row.callers,
                   seconds * calls / counts.values.sum, lines(paths, own))
      end

      def least(paths, stack, own)
        preloads = paths.names(paths.outwards(stack, own)).any? { |name| name.start_with?(PRELOADER) }
        preloads ? REPEATED_PRELOADS : REPEATED
      end

      # A template is as far as it goes, since what is around one is other work.
      def lines(paths, own)
        inside = own_stacks(paths, own).slice_after { |stack| paths.template?(stack) || last_in_loop?(paths, stack) }
        inside.first.to_a.select { |stack| paths.line_known?(stack) }.map { |stack| paths.where(stack) }.uniq
      end

      def last_in_loop?(paths, stack)
        between = paths.outwards(paths.parent(stack), paths.own_caller(stack)).map { paths.recorded_name(_1) }
        between.any? { |name| UNIT.match?(name) || (OF_A_LOOP.match?(name) && LOOP.match?(name)) }
      end

      # Two paths to one line may be in the same units, if those are of one kind.
      def merge(same)
        units = same.map(&:units).reduce { |all, more| all.merge(more) { |_kind, one, other| [one, other].max } }
        largest = same.max_by(&:calls)
        Repeat.new(nil, largest.name, largest.query, same.sum(&:calls), units.values.sum, same.sum(0.0, &:seconds),
                   largest.lines)
      end

      def choose_line(repeat)
        of_calls = repeat.lines.to_h { |line| [line, repeat.calls.fdiv(@calls_under.fetch(line))] }
        alone = repeat.lines.select { |line| of_calls.fetch(line) >= ONLY_CALLS }
        alone.reverse.find { |line| repeat.seconds >= MOST_TIME * seconds_under(line) } || alone.first ||
          repeat.lines.find { |line| of_calls.fetch(line) >= MOST_CALLS }
      end

      def seconds_under(line) = @models.sum(0.0) { |model| model.cover(["line:#{line}"], @label).all }
    end
  end
end
