# frozen_string_literal: true

require_relative "chore"
require_relative "keeper"
require_relative "long_waits"
require_relative "segment"
require_relative "timetable"
require_relative "../collectors"
require_relative "../mode_state"
require_relative "../../formats/segment_folder"
require_relative "../../recorder/pools"
require_relative "../../support/figures"
require_relative "../../support/stopper"

module GvlCoz
  module Continuous
    # The thread that begins each segment. A segment ends by itself, and gives way to any other recording or profile.
    class Scheduler
      # Seconds between looks for a long wait.
      LOOK = 1.0

      # A process that ends within so many seconds, as most of Resque's children do, has only a sleeping thread.
      SETTLING = 5.0

      # Seconds that a switch of mode waits for the thread, which may be stuck on the disk.
      PATIENCE = 1.0

      # `settings` are a segment's, but for its duration.
      def initialize(config, settings)
        @config = config
        @settings = settings
      end

      # Also in a forked child, and after an `exec` that failed.
      def start
        return if @thread&.alive?

        stopper = @stopper = Stopper.new(nil)
        Recorder::Pools.stay(true)
        join_segment
        @thread = Chore.thread("continuous") { catch(:stopped) { run(stopper) } }
      end

      def stop
        @stopper.stop
        Collectors.claim { @thread&.await(PATIENCE) }
        Recorder::Pools.stay(false)
      end

      private

      def join_segment
        segment = @segment or return
        left = @ends_at - Clock.now
        segment.unlock
        record(segment, left) if left.positive?
      end

      def run(stopper)
        stopper.sleep([SETTLING, @config.segment].min)
        @timetable = Timetable.new(@config.segment, @config.every, Clock.now)
        @long_waits = LongWaits.new(Native.wait_counts, @config.every)
        @earlier = snapshot
        Keeper.for(SegmentFolder.new(@config.output)).attend(@config)
        loop do
          stopper.sleep([LOOK, @config.segment, @timetable.next_at - Clock.now].min)
          Guard.attempt("beginning a segment") { look(Clock.now) }
        end
      end

      def look(now)
        waited = @long_waits.look(Native.wait_counts, now)
        due = @timetable.due?(now)
        return unless Collectors.idle?

        if due
          begin_segment("scheduled")
        elsif waited && @timetable.room_for_long_wait?(now)
          @timetable.took_long_wait(now)
          begin_segment("long_wait", long_wait_words(waited))
        end
      end

      def begin_segment(kind, warning = nil)
        @earlier = snapshot
        @ends_at = Clock.now + @config.segment
        record(@segment = Segment.new(@config, kind), @config.segment, warning)
      end

      def record(segment, duration, warning = nil)
        worker = segment.worker(@settings.with(duration:)) or return
        worker.warning("long_wait", warning) if warning
        BackgroundThread.give_way
        Collectors.offer(worker) { !@stopper.stopped? }
      rescue Error => e
        Segment.warn_of(e.message)
      rescue ThreadError
        raise if Thread.main.alive?
      end

      def snapshot
        ModeState.origin&.snapshot(finished: 0)
      rescue Error
        nil # The mode has just ended, or a fault has been reported.
      end

      # The wait is over before anything can record it, but blame was on, and may know who caused it.
      def long_wait_words(seconds)
        hold = @earlier&.then { |earlier| snapshot&.-(earlier) }&.long_holds&.first
        "A segment began just after a thread had waited over #{Figures.time(seconds)} for the GVL, so it shows " \
          "what followed, and not that wait.#{" Before it, #{hold}." if hold}"
      end
    end
  end
end
