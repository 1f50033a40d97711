# frozen_string_literal: true

require_relative "../reports/figures"

module GvlCoz
  module Exports
    # Who held the GVL when, to say who held it during each wait.
    class Holders
      HANDOVER = "(hand-over)"
      NAMED = 3

      # Holds, for all waits together. With hundreds of threads queued, reading them all would take too long.
      MOST_READ = 30_000_000

      attr_reader :total

      def initialize
        @holds = []
        @total = 0
      end

      # In order of time.
      def add(name, start, finish)
        @total += finish - start
        last = @holds.last
        last && last[0] == name && last[2] == start ? last[2] = finish : @holds << [name, start, finish]
      end

      # Adds the chief holder to each wait's data, and the first few with their times.
      def explain(waits)
        ranges = waits.map { |wait| first_after(wait.start)...(first_after(wait.finish) + 1) }
        most = ranges.sum(&:size) > MOST_READ ? MOST_READ / waits.size : MOST_READ
        ranges.each_with_index do |range, index|
          wait = waits.fetch(index)
          holds = @holds[range.begin, [range.size, most].min]
          wait.data.merge!(describe(holds, wait, range.size > most ? Blame::OTHER : HANDOVER))
        end
      end

      private

      def first_after(time) = @holds.bsearch_index { |_name, _start, finish| finish > time } || @holds.size

      def describe(holds, wait, rest)
        times = Hash.new(0)
        holds.each do |name, start, finish|
          times[name] += [finish, wait.finish].min - [start, wait.start].max if start < wait.finish
        end
        times[rest] += wait.finish - wait.start - times.values.sum
        chief = times.max_by(NAMED) { |_name, time| time }
        { holder: chief.dig(0, 0),
          holders: chief.map { |name, time| "#{name} #{Reports::Figures.time(time / 1e9)}" }.join(", ") }
      end
    end
  end
end
