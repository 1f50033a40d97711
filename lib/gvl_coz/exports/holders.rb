# frozen_string_literal: true

require_relative "../support/figures"
require_relative "../values/blame"

module GvlCoz
  module Exports
    # Who held the GVL lately, to say who held it during each wait. A holder is a number that stands for its name.
    class Holders
      HANDOVER = "(hand-over)"

      # Holders named for each wait. More would not fit a viewer's tooltip, and would enlarge the file.
      NAMED = 3

      # Holds that all waits together may read, and more for each wait. With hundreds of threads queued,
      # reading them all would take too long.
      MOST_READ = 30_000_000
      READ_FOR_EACH = 32

      # Holds. A wait that outlasts so many has its first part put down to others.
      REMEMBERED = 50_000

      attr_reader :total

      def initialize
        @numbers = {}
        @names = []
        @holders, @starts, @finishes = Array.new(3) { [] }
        @total = @forgotten_until = 0
        @allowance = MOST_READ
      end

      def number(name) = @numbers[name] ||= (@names << name).size - 1

      # In order of time.
      def add(holder, start, finish)
        @total += finish - start
        return @finishes[-1] = finish if @holders.last == holder && @finishes.last == start

        @holders << holder
        @starts << start
        @finishes << finish
        forget(REMEMBERED) if @holders.size >= 2 * REMEMBERED
      end

      # The chief holders of a wait that has just ended, each followed by its time.
      def during(start, finish)
        times = Hash.new(0)
        complete = sum?(start, finish, times) && start >= @forgotten_until
        times[number(complete ? HANDOVER : Blame::OTHER)] += finish - start - times.values.sum
        times.keys.sort_by { |holder| -times[holder] }.first(NAMED).flat_map { |holder| [holder, times[holder]] }
      end

      # Adds the result of `during` to a marker's data.
      def describe(chief, data)
        data[:holder] = @names[chief[0]]
        data[:holders] = Array.new(chief.size / 2) do |place|
          "#{@names[chief[2 * place]]} #{Figures.time(chief[(2 * place) + 1] / 1e9)}"
        end.join(", ")
      end

      def forget(count = @holders.size)
        @forgotten_until = @finishes.fetch(count - 1, 0)
        @holders, @starts, @finishes = [@holders, @starts, @finishes].map { |column| column.drop(count) }
      end

      private

      # False if it could not read them all.
      def sum?(start, finish, times)
        @allowance += READ_FOR_EACH
        index = @holders.size - 1
        while index >= 0 && @finishes[index] > start
          return false if @allowance.zero?

          @allowance -= 1
          overlap = [@finishes[index], finish].min - [@starts[index], start].max
          times[@holders[index]] += overlap if overlap.positive?
          index -= 1
        end
        true
      end
    end
  end
end
