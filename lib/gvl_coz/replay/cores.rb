# frozen_string_literal: true

require_relative "quota"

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
        by_host = fleet.models.group_by { |model| [model.track.host, model.track.fact("clock")] }.values
        @hosts = by_host.map { |models| models.map(&:track) }
        @quotas = by_host.map { |models| Quota.of(models, at_once(models.map(&:track))) }
        coreless = fleet.total(:coreless) / [fleet.total(:held), 1e-9].max
        @coreless = coreless.clamp(0.0, 0.99) # Below 1, since the rest is a divisor.
      end

      # How many could be busy at once.
      def whole = [on_all_hosts { |tracks, _quota| whole_on(tracks) }.round, 1].max

      def hosts = @fleet.census&.whole_hosts || @hosts.size

      # How many could be kept busy, which a quota can make a fraction.
      def count = over_hosts(&:cores).round(3).then { |cores| cores == cores.to_i ? cores.to_i : cores }

      # The most of its time for which a quota stopped any of them.
      def throttled = @quotas.compact.map(&:throttled).max.to_f

      # In cores, on average.
      def taken_by_others = @taken_by_others ||= on_all_hosts { |tracks, _quota| others_on(tracks) }

      # For a replay. Other programs are taken to use what they did: a database beside ours would use more, but much of
      # what wholes as theirs is the cost of waking idle cores, which falls. Cores that are added are free. Where the
      # processes could already fill the cores, the waits for one are in the recording.
      def settings(change, growing_neighbours: false)
        cores = change.cores || whole
        free = growing_neighbours ? left_in_proportion : left_by_steady_neighbours(change.processes || @fleet.processes)
        usable = cores > whole ? free + cores - whole : free * cores / whole
        all_cores = @fleet.processes < whole ? cores : 0
        uncrowded = crowded? && cores - whole >= (change.processes || @fleet.processes)
        { cores: usable, spared:, all_cores:, uncrowded: }
      end

      # For a replay of all the processes together, or of one by itself. 0 is for none.
      def quota(change, together:, recorded:)
        return 0.0 if @quotas.none?

        all = over_hosts { |quota| quota.left((change.cores || count) / count.to_f, recorded:) }
        together ? all : all / @fleet.processes
      end

      private

      # The hosts of a few segments stand for all of their fleet's.
      def on_all_hosts(&)
        sum = @hosts.zip(@quotas).sum(0.0, &)
        @fleet.census&.then { |census| sum * census.whole_hosts / [@hosts.size, 1].max } || sum
      end

      def at_once(tracks) = @fleet.census&.on_each_host || Cores.side_by_side(tracks)
      def whole_on(tracks) = tracks.map { |track| track.fact("cores") }.max
      def over_hosts = on_all_hosts { |tracks, quota| quota ? yield(quota) : whole_on(tracks) }
      def in_cores(seconds) = seconds / Float(@fleet.total(:duration)) * @fleet.processes
      def crowded? = @coreless > CROWDED

      # What the processes used, but for the recorder.
      def own
        used = on_all_hosts { |tracks, _quota| ours_on(tracks) }
        [used - in_cores(@fleet.total(:recording)), 0.01].max
      end

      # What a replay wholes as taking a core, for each that is really used. Others can use it during a hand-over.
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
      def turns(tracks) = [tracks.size.fdiv(at_once(tracks)), @fleet.census ? 0.0 : 1.0].max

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
        [whole * share, really_got].max.clamp(0.01, whole.to_f)
      end

      def left_by_steady_neighbours(processes)
        rivals = [(whole / (1 - @coreless)) - @fleet.processes, 0.0].max
        fair_share = crowded? ? whole * processes / (processes + rivals) : 0.0
        [(whole - taken_by_others) * weight, fair_share].max.clamp(left_in_proportion, whole.to_f)
      end

      # The replay puts back as much of the holders' lack of a core as crowding explains.
      def spared = (1 - (left_in_proportion / @fleet.processes)).clamp(0.0, @coreless)
    end
  end
end
