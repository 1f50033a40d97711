# frozen_string_literal: true

require_relative "destination"
require_relative "samply"
require_relative "session"
require_relative "../collecting/events"
require_relative "../collecting/holds"
require_relative "../collecting/method_points"
require_relative "../formats/file_format"
require_relative "../support/guard"

module GvlCoz
  module Recorder
    # A recording's part in its Lifecycle. It names what was recorded, makes the dumps, and keeps time.
    class Worker
      # Most new stacks and libraries come in the first moments, so the pauses start short and grow.
      FIRST_PAUSE = 0.05
      PAUSE_GROWTH = 1.5
      LONGEST_PAUSE = 1.0

      # A process in lasting trouble must not fill the disk.
      MOST_DUMPS = 100

      # A long wait must still be among the kept seconds when it is noticed.
      LOOKS_WITHIN_KEEP = 4

      attr_reader :settings, :destination, :dumps

      def initialize(settings, destination, facts = {})
        @settings = settings
        @destination = destination
        @session = Session.new(settings, destination, facts)
        @points = MethodPoints.new(progress: settings.progress, latency: settings.latency)
        @dumps = []
        @quiet_until = 0
      end

      def thread_name = "gvl_coz recorder"

      # It keeps its own, from when the warm-up has really ended.
      def time_limit = nil

      def warning(code, message) = @session.warning(code, message)

      def open
        @samply = Samply.new(File.dirname(destination.path)) if settings.samply?
        @points.install
        @session.begin unless settings.warmup.positive?
      end

      def started(thread) = Native.set_recorder_thread(thread)

      def run(stopper)
        attach
        tend_until(stopper, Clock.now + settings.warmup)
        return if stopper.stopped?

        Native.set_recorder_thread(Thread.current) # Again, since compaction may have moved it during the warm-up.
        @session.begin unless @session.begun?
        tend_until(stopper, Clock.now + (settings.duration || Float::INFINITY))
      end

      def halt
        @session.stop_events
        yield
      end

      def conclude
        Holds.release(:recorded_events)
        @points.warnings.each { |code, message| warning(code, message) }
        @session.finish
        @samply&.finish(destination.path, @session.stream)
      end

      def give_up(error)
        Guard.say("stopped recording: #{error.message} (#{error.class})") unless Native.fault
      end

      def close
        @session.close
      ensure
        @points.remove
      end

      # On the background thread.
      def dump(destination)
        raise NotRunningError, "this recording is still warming up" unless @session.begun?

        @session.dump(destination)
      end

      private

      # To whatever the program has loaded since.
      def attach
        @points.install
        Holds.follow_events(:recorded_events, Events.named_by(nil))
      end

      def tend_until(stopper, deadline)
        pause = FIRST_PAUSE
        longest = [LONGEST_PAUSE, *(settings.keep.to_f / LOOKS_WITHIN_KEEP if settings.dump_on_wait)].min.to_f
        until stopper.stopped? || Clock.now >= deadline || @session.failed?
          catch(:stopped) { stopper.sleep([deadline - Clock.now, pause].min) } # The last pause needs its look too.
          attach
          tend if @session.begun?
          pause = [pause * PAUSE_GROWTH, longest].min
        end
      end

      # Dumps do not overlap, so that a process in trouble is not also kept busy writing them.
      def tend
        @session.tend
        return unless @session.long_wait_at > @quiet_until && dumps.size < MOST_DUMPS

        path = "#{destination.path.delete_suffix(".gvlrec")}-#{Process.pid}-#{dumps.size + 1}.gvlrec"
        @quiet_until = Clock.nanoseconds + (settings.keep.to_f * 1e9).round
        @session.dump(Destination.shared(path, FileFormat::RECORDING.create(path)))
        dumps << path
      rescue FileError => e
        @quiet_until = Float::INFINITY
        Guard.say("no more dumps: #{e.message}")
      end
    end
  end
end
