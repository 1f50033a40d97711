# frozen_string_literal: true

module GvlCoz
  module Replay
    # The cores that the recorded processes had, less what other programs on their hosts took.
    class Cores
      # Of the holds. A holder that lacked a core for more than this was up against programs that never rest.
      CROWDED = 0.2

      # How many of these recordings were being made at once.
      def self.side_by_side(tracks)
        spans = tracks.map { |track| [track.wall_start.to_f, track.wall_start + (track.seconds * 1e9)] }
        middles = spans.map { |start, finish| (start.to_f + finish.to_f) / 2 }
        middles.map { |time| spans.count { |start, finish| time.between?(start.to_f, finish.to_f) } }.max || 1
      end

      def initialize(fleet)
        @fleet = fleet
        @hosts = fleet.models.map(&:track).group_by { |track| [track.host, track.fact("clock")] }.values
        coreless = fleet.total(:coreless) / [fleet.total(:held), 1e-9].max
        @coreless = coreless.clamp(0.0, 0.99) # Below 1, since the rest is a divisor.
      end

      def count = @hosts.sum { |tracks| tracks.map { |track| track.fact("cores") }.max }

      # In cores, on average.
      def taken_by_others = @taken_by_others ||= @hosts.sum(0.0) { |tracks| others_on(tracks) }

      # For a replay. Other programs are taken to use what they did: a database beside ours would use more, but much of
      # what counts as theirs is the cost of waking idle cores, which falls. Cores that are added are free. Where the
      # processes could already fill the cores, the waits for one are in the recording.
      def settings(change, growing_neighbours: false)
        cores = change.cores || count
        free = growing_neighbours ? left_in_proportion : left_by_steady_neighbours(change.processes || @fleet.processes)
        usable = cores > count ? free + cores - count : free * cores / count
        all_cores = @fleet.processes < count ? cores : 0
        { cores: usable, spared:, all_cores: }
      end

      private

      def in_cores(seconds) = seconds / Float(@fleet.total(:duration)) * @fleet.processes
      def crowded? = @coreless > CROWDED

      # What the processes used, but for the recorder.
      def own
        used = @hosts.sum(0.0) { |tracks| ours_on(tracks) }
        [used - in_cores(@fleet.total(:recording)), 0.01].max
      end

      # What a replay counts as taking a core, for each that is really used. Others can use it during a hand-over.
      def weight
        return 1.0 unless taken_by_others.positive?

        crowded_out = crowded? ? @fleet.total(:coreless) : 0.0
        idle = @fleet.total(:asleep) + @fleet.total(:recording) + crowded_out
        [in_cores(@fleet.total(:held) + handovers - idle) / own, 1.0].max
      end

      # The timeline's are for the whole recording, of which the model may cover only a part.
      def handovers
        @handovers ||= @fleet.models.map do |model|
          modelled = [model[:duration] / [model.track.seconds, 1e-9].max, 1.0].min
          model.track.timeline.losses.fetch(0) * modelled
        end.sum(0.0)
      end

      def uses(tracks) = tracks.filter_map { |track| track.ending&.fetch("cores", nil) }

      # How many ran there one after another.
      def turns(tracks) = [tracks.size.fdiv(Cores.side_by_side(tracks)), 1.0].max

      def ours_on(tracks) = uses(tracks).sum(0.0) { |use| use["own"] } / turns(tracks)

      def others_on(tracks)
        known = uses(tracks)
        return 0.0 if known.size < tracks.size

        idle = known.sum(0.0) { |use| use["idle"] } / known.size
        [tracks.fetch(0).fact("cores") - ours_on(tracks) - idle, 0.0].max
      end

      # Never less than the recorded processes really got.
      def left_in_proportion
        share = weight * own / (own + taken_by_others)
        really_got = @fleet.processes * (1 - @coreless)
        [count * share, really_got].max.clamp(0.01, count.to_f)
      end

      def left_by_steady_neighbours(processes)
        rivals = [(count / (1 - @coreless)) - @fleet.processes, 0.0].max
        fair_share = crowded? ? count * processes / (processes + rivals) : 0.0
        [(count - taken_by_others) * weight, fair_share].max.clamp(left_in_proportion, count.to_f)
      end

      # The replay puts back as much of the holders' lack of a core as crowding explains.
      def spared = (1 - (left_in_proportion / @fleet.processes)).clamp(0.0, @coreless)
    end
  end
end
