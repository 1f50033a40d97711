# frozen_string_literal: true

module GvlCoz
  module Diagnosis
    # The calls to services that one process's units made, by the user's innermost line on the way to them.
    class RepeatsInProcess
      # At one stack of the user's, the units with one label made `all_calls` under the lines `outer`. Of those, so
      # many `units` made `calls` by paths that they took again and again, and `left` would remain if they took each
      # once. Those calls took `seconds` with the Ruby that goes with them. `lines` are the user's on the way there,
      # from the innermost to the body of the loop.
      Site = Struct.new(:model, :label, :outer, :all_calls, :calls, :units, :left, :seconds, :lines, :stack)

      # Calls by one path, for each unit that takes it.
      REPEATED = 1.5

      # It makes one query for each association, all by one path.
      PRELOADER = "ActiveRecord::Associations::Preloader"

      LOOP = /\A(?:Array|Hash|Range|Integer|Enumerable|Enumerator|Kernel|Set)\#
              (?:each\w*|\w*map|collect\w*|times|upto|step|loop|sum|inject|reduce|select|filter|reject|find\w*|detect|
                 \w+_by|to_h|(?:any|all|none)\?)!?\z/x
      READ = /\A(?:IO|\w*Socket|OpenSSL::\S+)#(?:gets|read|sysread|recv|wait)/
      UNIT = "GvlCoz.latency"

      # A nil label stands for all of the point's units.
      def initialize(model, label)
        @model = model
        @paths = model.paths
        @rows = model.expenses.select { |row| row.of_job && (label.nil? || row.label == label) }
      end

      def sites
        by_line = @rows.group_by { |row| [@paths.own(row.stack), row.label] }
        with_replies(by_line).filter_map do |(own, label), rows|
          counts = calls_in(rows)
          site(own, label, counts, rows.sum(0.0, &:own_time)) if own.positive? && counts.any?
        end
      end

      private

      # A client that is the user's own may send on one line of a method, and read the reply on a later one.
      def with_replies(by_line)
        in_order = by_line.sort_by { |(own, _label), _rows| @paths.line(own) }
        senders = {} #: Hash[untyped, Array[Replay::Expense]]
        in_order.reject do |(own, label), rows|
          call = [@paths.parent(own), @paths.frame(own).path, @paths.frame(own).first_line, label]
          senders[call] = rows if rows.any? { |row| row.sends.positive? }
          next if senders[call].equal?(rows) || rows.none? { |row| READ.match?(@paths.library_call(row.stack).to_s.b) }

          senders[call]&.concat(rows)
        end
      end

      # Where requests were seen to leave, the waits are for their replies.
      def calls_in(rows)
        part = rows.any? { |row| row.sends.positive? } ? :sends : :waits
        rows.select { |row| row[part].positive? }.to_h { |row| [row, row[part]] }
      end

      def site(own, label, counts, seconds)
        stacks = Enumerator.produce(own) { |inner| @paths.own_caller(inner) }.take_while(&:positive?)
        outer = stacks.filter_map { |stack| @paths.where(stack) }.uniq
        repeated = repeated_among(counts, own)
        busiest = repeated.max_by { |_row, calls| calls }&.first
        calls = calls_like(busiest, counts, repeated)
        Site.new(@model, label, outer, counts.values.sum, calls, busiest&.callers, repeated.keys.sum(&:callers),
                 seconds * calls / counts.values.sum, busiest && lines(stacks), busiest&.stack)
      end

      # A unit's first query may begin by checking its connection, at a stack of its own.
      def calls_like(busiest, counts, repeated)
        name = busiest && @model.query_name(busiest.stack)
        counts.sum { |row, calls| repeated.key?(row) || (name && @model.query_name(row.stack) == name) ? calls : 0 }
      end

      # Preloads repeat only if the query that they follow does.
      def repeated_among(counts, own)
        repeated = counts.select { |row, calls| calls >= row.callers * REPEATED }
        repeated.keys.all? { |row| preload?(row.stack, own) } ? {} : repeated
      end

      def preload?(stack, own) = @paths.names(@paths.outwards(stack, own)).any? { |name| name.start_with?(PRELOADER) }

      # A template is as far as it goes, since what is around one is other work.
      def lines(stacks)
        last = stacks.each_index.find { |index| @paths.template?(stacks.fetch(index)) || last_in_loop?(stacks, index) }
        inside = stacks.first(last ? last + 1 : stacks.size).select { |stack| @paths.line_known?(stack) }
        inside.filter_map { |stack| @paths.where(stack) }.uniq
      end

      # A loop's block is in the file that has the loop. If it calls a method elsewhere, its own line counts instead.
      def last_in_loop?(stacks, index)
        inner, outer = stacks.values_at(index, index + 1)
        return true if inner.nil? || outer.nil? || names_between(inner, outer).include?(UNIT)
        return true if index.positive? && loops?(stacks.fetch(index - 1), inner)

        loops?(inner, outer) && @paths.frame(inner).path == @paths.frame(outer).path
      end

      def loops?(inner, outer) = names_between(inner, outer).any? { |name| LOOP.match?(name.b) }
      def names_between(inner, outer) = @paths.outwards(@paths.parent(inner), outer).map { @paths.recorded_name(_1) }
    end
  end
end
