# frozen_string_literal: true

module GvlCoz
  module Diagnosis
    # The calls to services that one process's units made, by the user's innermost line on the way to them.
    class RepeatsInProcess
      # At one stack of the user's, the units with one label made `all_calls` under the lines `outer`. Of those, so
      # many `units` made `calls` by one path again and again, which took `seconds` with the Ruby that goes with them.
      # `lines` are the user's on the way there, from the innermost to the body of the loop.
      Site = Struct.new(:model, :label, :outer, :all_calls, :calls, :units, :seconds, :lines, :stack)

      # For each unit. A preload makes one query for each association, all by one path, so it needs more to count.
      REPEATED = 3
      REPEATED_PRELOADS = 10
      PRELOADER = "ActiveRecord::Associations::Preloader"

      LOOP = /\A(?:Array|Hash|Range|Integer|Enumerable|Enumerator|Kernel|Set)\#
              (?:each\w*|\w*map|collect\w*|times|upto|step|loop|sum|inject|reduce|select|filter|reject|find\w*|detect|
                 \w+_by|to_h|(?:any|all|none)\?)!?\z/x
      UNIT = "GvlCoz.latency"

      # A nil label stands for all of the point's units.
      def initialize(model, label)
        @model = model
        @paths = model.paths
        @rows = model.expenses.select { |row| row.of_job && (label.nil? || row.label == label) }
      end

      def sites
        @rows.group_by { |row| [@paths.own(row.stack), row.label] }.values.filter_map do |rows|
          own = @paths.own(rows.fetch(0).stack)
          counts = calls_in(rows)
          site(own, rows.fetch(0).label, counts, rows.sum(0.0, &:own_time)) if own.positive? && counts.any?
        end
      end

      private

      # Where requests were seen to leave, the waits are for their replies.
      def calls_in(rows)
        part = rows.any? { |row| row.sends.positive? } ? :sends : :waits
        rows.select { |row| row[part].positive? }.to_h { |row| [row, row[part]] }
      end

      def site(own, label, counts, seconds)
        stacks = Enumerator.produce(own) { |inner| @paths.own_caller(inner) }.take_while(&:positive?)
        repeated = counts.select { |row, calls| repeated?(row, calls, own) }
        busiest = repeated.max_by { |_row, calls| calls }&.first
        calls = repeated.values.sum
        Site.new(@model, label, stacks.filter_map { |stack| @paths.where(stack) }.uniq, counts.values.sum, calls,
                 busiest&.callers, seconds * calls / counts.values.sum, busiest && lines(stacks), busiest&.stack)
      end

      def repeated?(row, calls, own)
        return false if calls < row.callers * REPEATED

        calls >= row.callers * REPEATED_PRELOADS ||
          @paths.names(@paths.outwards(row.stack, own)).none? { |name| name.start_with?(PRELOADER) }
      end

      # A template is as far as it goes, since what is around one is other work.
      def lines(stacks)
        inside = stacks.slice_after { |stack| @paths.template?(stack) || last_in_loop?(stack) }.first.to_a
        inside.select { |stack| @paths.line_known?(stack) }.filter_map { |stack| @paths.where(stack) }.uniq
      end

      def last_in_loop?(stack)
        between = @paths.outwards(@paths.parent(stack), @paths.own_caller(stack))
        between.map { |outer| @paths.recorded_name(outer) }.any? { |name| name == UNIT || LOOP.match?(name.b) }
      end
    end
  end
end
