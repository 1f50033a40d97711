# frozen_string_literal: true

require_relative "../support/figures"
require_relative "../values/blame"

module GvlCoz
  module Exports
    # Who held the GVL when, to say who held it during each wait.
    class Holders
      HANDOVER = "(hand-over)"

      # Holders named for each wait. More would not fit a viewer's tooltip, and would enlarge the file.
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
        if last && last[0] == name && last[2] == start
          last[2] = finish
        else
          @holds << [name, start, finish]
        end
      end

      # Adds the chief holder to each wait's data, and the first few with their times.
      def explain(waits)
        firsts = waits.map { |wait| first_after(wait.start) }
        counts = waits.zip(firsts).map { |wait, first| first_after(wait.finish) + 1 - first.to_i }
        most = counts.sum > MOST_READ ? MOST_READ / waits.size : MOST_READ
        waits.each_with_index do |wait, index|
          count = counts.fetch(index)
          holds = @holds[firsts.fetch(index), count.clamp(0, most)]
          wait.data.merge!(describe(holds, wait, count > most ? Blame::OTHER : HANDOVER))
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
          holders: chief.map { |name, time| "#{name} #{Figures.time(time / 1e9)}" }.join(", ") }
      end
    end
  end
end
