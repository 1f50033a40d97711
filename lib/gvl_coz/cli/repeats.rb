# frozen_string_literal: true

require_relative "../results/profile"
require_relative "../stacks/target"

module GvlCoz
  module CLI
    # The runs of `gvl_coz run --end-to-end`. The first looks for targets, and the rest form rounds of
    # one baseline and one run for each target and speedup.
    class Repeats
      # Runs. After the first, they make four rounds of a baseline and three targets.
      DEFAULT = 20

      # The first run, and then three rounds of a baseline and one target, which a prediction needs.
      FEWEST = 7

      # One more than a prediction needs. Runs beyond that go to more targets, up to the most.
      WANTED_ROUNDS = 4
      MOST_TARGETS = 5

      def initialize(count, settings, path)
        @count = count
        @settings = settings
        @path = path
        @series = Random.new.bytes(8).unpack1("H*").to_s
      end

      # Yields each run's settings, for a block that runs it. Returns the last status; a failure ends the series.
      def run
        status = yield turn(@settings, 0)
        targets = status.success? && File.size?(@path) ? Profile.load(@path).targets : []
        return status if targets.empty?

        settings = @settings.with(targets:)
        plan(targets).each do |round, *arm|
          status = yield turn(settings, round, *arm)
          break unless status.success?
        end
        status
      end

      private

      def plan(targets)
        arms = Target.arms(targets, @settings.speedups)
        runs = (1..@count).flat_map { |round| [[], *arms].shuffle.map { |arm| [round, *arm] } }
        runs.first(@count - 1)
      end

      def turn(settings, round, *arm)
        runs_in_a_round = (@count - 1) / WANTED_ROUNDS
        affordable = ((runs_in_a_round - 1) / @settings.speedups.size).clamp(1, MOST_TARGETS)
        settings.with(turn: [@series, round, Clock.now, affordable, *arm])
      end
    end
  end
end
