# frozen_string_literal: true

module GvlCoz
  module Replay
    # The cores that the recorded processes had, less what other programs on their hosts took.
    class Cores
      # Of the holds. A holder that lacked a core for more than this was up against programs that never rest.
      CROWDED = 0.2

      def initialize(fleet)
        @fleet = fleet
        @hosts = fleet.subjects.map(&:track).group_by { |track| [track.host, track.fact("clock")] }.values
        @coreless = (fleet.total(:coreless) / [fleet.total(:held), 1e-9].max).clamp(0.0, 0.99)
      end

      def count = @hosts.sum { |tracks| tracks.map { |track| track.fact("cores") }.max }

      # In cores, on average.
      def taken_by_others = @taken_by_others ||= @hosts.sum(0.0) { |tracks| others_on(tracks) }

      # For a replay. Other programs' work is taken to grow with ours, as that of a database beside it does.
      # Cores that are added are free. Where the processes could already fill the cores, the waits for one are in
      # the recording.
      def settings(change, steady_neighbours: false)
        cores = change.cores || count
        free = steady_neighbours ? left_by_steady_neighbours(change.processes || @fleet.processes) : left_in_proportion
        { cores: cores > count ? free + cores - count : free * cores / count, spared:,
          all_cores: @fleet.processes < count ? cores : 0 }
      end

      private

      def own = @hosts.sum(0.0) { |tracks| uses(tracks).sum(0.0) { |use| use["own"] } / turns(tracks) }

      # What a replay counts as taking a core: the holds, and the hand-overs between them.
      def busy
        seconds = @fleet.total(:held) - @fleet.total(:coreless) - @fleet.total(:asleep)
        handovers = @fleet.subjects.sum(0.0) { |subject| subject.track.timeline.losses.first }
        [(seconds + handovers) / @fleet.total(:duration) * @fleet.processes, own].max
      end

      def uses(tracks) = tracks.filter_map { |track| track.ending&.fetch("cores", nil) }

      # How many ran there one after another.
      def turns(tracks) = [tracks.size.fdiv(Fleet.side_by_side(tracks)), 1.0].max

      def others_on(tracks)
        known = uses(tracks)
        return 0.0 if known.size < tracks.size

        idle = known.sum(0.0) { |use| use["idle"] } / known.size
        ours = known.sum(0.0) { |use| use["own"] } / turns(tracks)
        [tracks.fetch(0).fact("cores") - ours - idle, 0.0].max
      end

      # Never less than the recorded processes really got.
      def left_in_proportion
        share = taken_by_others.positive? ? busy / (own + taken_by_others) : 1.0
        [count * share, @fleet.processes * (1 - @coreless)].max.clamp(0.01, count.to_f)
      end

      def left_by_steady_neighbours(processes)
        rivals = [(count / (1 - @coreless)) - @fleet.processes, 0.0].max
        fair_share = @coreless > CROWDED ? count * processes / (processes + rivals) : 0.0
        [count - taken_by_others, fair_share, left_in_proportion].max
      end

      # The replay puts back as much of the holders' lack of a core as crowding explains.
      def spared = (1 - (left_in_proportion / @fleet.processes)).clamp(0.0, @coreless)
    end
  end
end
