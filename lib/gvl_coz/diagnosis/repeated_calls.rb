# frozen_string_literal: true

require_relative "repeats_in_process"
require_relative "../replay/change"

module GvlCoz
  module Diagnosis
    # Finds the lines at which one unit calls a service again and again by the same path, as an N+1 query does.
    class RepeatedCalls
      # So many `units` made the `calls`. `query` is whether the name is Active Record's.
      Repeat = Struct.new(:where, :name, :query, :calls, :units)

      # The prediction drops all that is under the line. So the line should have this much of its calls and of its
      # time in the repeat, and must have this much of its calls.
      ONLY_CALLS = 0.95
      MOST_TIME = 0.6
      MOST_CALLS = 0.7

      # With one call left in their place.
      class Repeat
        def target = "calls:#{where}"
        def each_unit = calls.fdiv(units)
        def speedup = [1 - units.fdiv(calls), Replay::Change::MOST_CALLS_DROPPED].min.round(4).to_f
      end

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
        busiest = sites.max_by(1, &:calls).fetch(0)
        Repeat.new(line, busiest.model.service_name(busiest.stack), !busiest.model.query_name(busiest.stack).nil?,
                   sites.sum(&:calls), units)
      end

      def choose_line(sites)
        of_calls = sites.fetch(0).lines.to_h { |line| [line, sites.sum(&:calls).fdiv(@calls_under[line])] }
        alone = of_calls.keys.select { |line| of_calls.fetch(line) >= ONLY_CALLS }
        alone.reverse.find { |line| sites.sum(0.0, &:seconds) >= MOST_TIME * seconds_under(line) } || alone.first ||
          of_calls.keys.find { |line| of_calls.fetch(line) >= MOST_CALLS }
      end

      def seconds_under(line) = @models.sum(0.0) { |model| model.cover(["line:#{line}"], @label).all }
    end
  end
end
