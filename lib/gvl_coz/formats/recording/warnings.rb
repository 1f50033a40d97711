# frozen_string_literal: true

module GvlCoz
  module RecordingFile
    # What a recording lacks: pairs of a code and a message.
    module Warnings
      # Enough to find them by, without a line for a whole cluster.
      PIDS_NAMED = 5

      SAMPLING_STOPPED = "sampling_stopped"

      def self.for(tracks)
        noted(tracks) + [dropped(tracks), unfinished(tracks), fault(tracks)].compact
      end

      # A server's master may take the sampler's signal, as Puma's does for fork_worker. Its workers choose another.
      def self.noted(tracks)
        all = tracks.flat_map(&:warnings).uniq
        workers = tracks.select(&:served?) if all.assoc(SAMPLING_STOPPED)
        return all if workers.nil? || workers.empty? || workers.any? { |track| track.warnings.assoc(SAMPLING_STOPPED) }

        all.reject { |code, _message| code == SAMPLING_STOPPED }
      end

      def self.dropped(tracks)
        count = tracks.sum(&:dropped)
        return if count.zero?

        ["dropped_events", "The disk could not keep up, and #{Text.count(count, "event")} had to be dropped, " \
                           "so there are gaps. Use a faster disk or a larger buffer."]
      end

      # A process that went on with `exec`, as Bundler does, has a later track.
      def self.unfinished(tracks)
        pids = tracks.to_h { |track| [[track.host, track.pid], track] }.values.reject(&:ending).map(&:pid)
        return if pids.empty?

        ["unfinished", "Process #{pids.first(PIDS_NAMED).join(", ")} was killed or is still running; " \
                       "the recording has what it wrote until then."]
      end

      def self.fault(tracks)
        cause = tracks.filter_map { |track| track.ending&.fetch("fault", nil) }.first
        ["fault", "gvl_coz stopped measuring: #{cause}. Please report this."] if cause
      end
      private_class_method :noted, :dropped, :unfinished, :fault
    end
  end
end
