# frozen_string_literal: true

require_relative "samply"
require_relative "session"
require_relative "../background_thread"
require_relative "../events"
require_relative "../method_points"

module GvlCoz
  module Recorder
    # The background thread of a recording. It names what was recorded, makes the dumps, and keeps time.
    class Steward
      FIRST_PAUSE = 0.05
      LONGEST_PAUSE = 1.0
      MOST_DUMPS = 100

      attr_reader :dumps

      def initialize(settings, destination)
        @settings = settings
        @path = destination.path
        @session = Session.new(settings, destination)
        @points = MethodPoints.new(progress: settings.progress, latency: settings.latency)
        @requests = Thread::Queue.new
        @dumps = []
        @quiet_until = 0
        Thread.handle_interrupt(Object => :never) { launch }
      end

      def running? = @thread.alive?

      def stop
        @session.stop_events
        @requests.close
        @thread.await
        nil
      end

      def dump(destination)
        reply = Thread::Queue.new
        @requests << [destination, reply]
        outcome = reply.pop
        raise outcome if outcome.is_a?(Exception)
        raise ClosedQueueError unless outcome
      rescue ClosedQueueError
        raise NotRunningError, "this recording has ended"
      end

      private

      def launch
        @samply = Samply.new(File.dirname(@path)) if @settings.samply?
        @points.install
        @session.begin unless @settings.warmup.positive?
        @thread = BackgroundThread.new { work }
        Native.set_steward(@thread)
        @thread.name = Recordings::Track::RECORDER_NAME
      rescue StandardError
        @session.close
        raise
      end

      # The thread inherits `launch`'s mask, so a kill lands only where the ensure can follow it.
      def work
        begin
          Thread.handle_interrupt(Object => :immediate) { record }
        ensure
          conclude
        end
      rescue StandardError => e
        warn "gvl_coz: stopped recording: #{e.message} (#{e.class})" unless Native.fault
      ensure
        @session.close
        @requests.close
        @requests.pop&.last&.close until @requests.empty?
      end

      def record
        Events.hold(:recording, nil)
        serve_until(Clock.now + @settings.warmup)
        return if @requests.closed?

        Native.set_steward(Thread.current) # Again, since compaction may have moved it during the warm-up.
        @session.begin unless @session.begun?
        serve_until(Clock.now + (@settings.duration || Float::INFINITY))
      end

      def serve_until(deadline)
        pause = FIRST_PAUSE
        until @requests.closed? || Clock.now >= deadline || @session.failed?
          request = @requests.pop(timeout: (deadline - Clock.now).clamp(0.0, pause))
          serve(request.first, request.last) if request
          @points.install
          Events.hold(:recording, nil)
          tend if @session.begun?
          pause = [pause * 1.5, LONGEST_PAUSE, *(@settings.keep.to_f / 4 if @settings.dump_on_wait)].min.to_f
        end
      end

      def serve(destination, reply)
        raise NotRunningError, "this recording is still warming up" unless @session.begun?

        @session.dump(destination)
        reply << true
      rescue Error => e
        reply << e
      ensure
        reply.close
      end

      # Dumps do not overlap, so that a process in trouble is not also kept busy writing them.
      def tend
        @session.tend
        return unless @session.long_wait_at > @quiet_until && @dumps.size < MOST_DUMPS

        path = "#{@path.delete_suffix(".gvlrec")}-#{Process.pid}-#{@dumps.size + 1}.gvlrec"
        @quiet_until = Clock.nanoseconds + (@settings.keep.to_f * 1e9).round
        @session.dump(Destination.shared(path, OutputFile::RECORDING.create(path)))
        @dumps << path
      rescue FileError => e
        @quiet_until = Float::INFINITY
        warn "gvl_coz: no more dumps: #{e.message}"
      end

      def conclude
        Events.release(:recording)
        @points.warnings.each { |code, message| @session.warning(code, message) }
        @session.finish
        @samply&.finish(@path, @session.stream)
      end
    end
  end
end
