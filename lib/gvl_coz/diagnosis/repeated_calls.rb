# frozen_string_literal: true

require_relative "repeats_in_process"
require_relative "../replay/change"

module GvlCoz
  module Diagnosis
    # Finds the lines at which one unit calls a service again and again by the same path, as an N+1 query does.
    class RepeatedCalls
      # A unit that makes any makes `calls`, and `speedup` leaves one of each kind. `query` is whether the name is
      # Active Record's. It is `clear` if enough of the line's time is theirs for a prediction.
      Repeat = Struct.new(:where, :name, :query, :calls, :speedup, :clear)

      # Calls that each unit could do without.
      FEWEST_SPARE = 2

      # The prediction shrinks all that is under the line. So the line should have this much of its calls and of its
      # time in the repeat, and must have the last two.
      ONLY_CALLS = 0.95
      MOST_TIME = 0.6
      MOST_CALLS = 0.7
      SOME_TIME = 0.3

      # These say nothing of the service, so the user's method that wraps them is the better name.
      BARE_IO = /\A(?:IO|\w*Socket)#/

      # A nil label stands for all of the point's units.
      def initialize(models, label)
        @models = models
        @label = label
        @sites = models.flat_map { |model| RepeatsInProcess.new(model, label).sites }
        @calls_under = Hash.new(0)
        @sites.each { |site| site.outer.each { |line| @calls_under[line] += site.all_calls } }
      end

      def to_a
        by_path = @sites.select(&:lines).group_by(&:lines).values
        by_path.group_by { |sites| choose_line(sites) }.filter_map { |line, same| line && repeat(line, same.flatten) }
      end

      private

      # Two paths to one line may be in the same units, if those are of one kind.
      def repeat(line, sites)
        units = sites.group_by { |site| [site.model, site.label] }.values.sum { |same| same.map(&:units).max }
        spare = sites.sum { |site| site.calls - site.left }
        return if spare < FEWEST_SPARE * units

        speedup = [spare.fdiv(@calls_under[line]), Replay::Change::MOST_CALLS_DROPPED].min.to_f.round(4)
        Repeat.new(line, *name_of(sites, line), sites.sum(&:calls).fdiv(units), speedup, fills?(line, sites, SOME_TIME))
      end

      def name_of(sites, line)
        model, stack = sites.max_by(1, &:calls).fetch(0).to_h.values_at(:model, :stack)
        name = model.service_name(stack)
        name = model.paths.method_name(stack) if BARE_IO.match?(name.to_s.b) && model.paths.where(stack) != line
        [name, !model.query_name(stack).nil?]
      end

      def choose_line(sites)
        of_calls = sites.fetch(0).lines.to_h { |line| [line, sites.sum(&:calls).fdiv(@calls_under[line])] }
        alone = of_calls.keys.select { |line| of_calls.fetch(line) >= ONLY_CALLS }
        alone.reverse.find { |line| fills?(line, sites, MOST_TIME) } || alone.first ||
          of_calls.keys.find { |line| of_calls.fetch(line) >= MOST_CALLS }
      end

      def fills?(line, sites, part)
        sites.sum(0.0, &:seconds) >= part * @models.sum(0.0) { |model| model.cover(["line:#{line}"], @label).all }
      end
    end
  end
end
