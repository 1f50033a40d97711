# frozen_string_literal: true

require_relative "child_times"
require_relative "core_use"
require_relative "destination"
require_relative "name_writer"
require_relative "pools"
require_relative "running_sums"
require_relative "shared_call_writer"
require_relative "troubles"
require_relative "../collecting/holds"
require_relative "../collecting/obstacles"
require_relative "../formats/file_format"
require_relative "../formats/recording/writer"
require_relative "../stacks/scope"
require_relative "../support/process_facts"

module GvlCoz
  module Recorder
    # One hold on the C core's recorder, and the files that come of it. Only one thread at a time uses it.
    class Session
      FULL = "The recording reached its size limit and ended early. Record for less time, or keep the last seconds."

      RECLAIM_POLL = 0.001

      # Nanoseconds. A child that is forked for one job should not pay for a look at its page tables.
      LASTING = 5_000_000_000

      # Tells this process's part of a file from the others'.
      attr_reader :stream

      class << self
        # A profile's own, which ends if the program wants the recorder.
        attr_accessor :borrowed

        def reclaim
          session = borrowed or return
          sleep RECLAIM_POLL while session.handing_over?
          session.close
        end
      end

      # `more_facts` go in the header.
      def initialize(settings, destination, more_facts = {})
        @settings = settings
        @destination = destination
        @stream = Random.new.rand(1 << 63)
        @times = ChildTimes.new(destination&.opened_at)
        @facts = facts.merge(more_facts)
        @warnings = []
      end

      def begin
        Session.reclaim
        @served_before = App.units_served
        @core_use = CoreUse.new
        ProcessFacts.follow_yjit
        Holds.take(:recording) do
          Native.begin_recording(@settings.buffer, @settings.keep, @settings.dump_on_wait, @settings.sample_period,
                                 @settings.native?, @settings.all_stacks?)
        end
        @began = Clock.nanoseconds
        @sums = RunningSums.new
        Native.log_states
        Pools.watch
        @output = @destination&.then { |file| open_output(file, @began) } unless @settings.keep
        @times.ready
      end

      def borrow
        self.begin
        Session.borrowed = self
      end

      # Ends a borrowed one, and writes it to a file. False if it was reclaimed first.
      def handed_over?(path)
        @handing_over = Thread.current
        return false unless begun?

        stop_events
        dump(Destination.shared(path))
        true
      ensure
        close
        @handing_over = nil
      end

      # A forked child has not got that thread.
      def handing_over? = @handing_over&.alive? || false

      def begun? = !@began.nil?

      # Whether it can go no further.
      def failed? = @output&.failed? || @output&.full? || !Native.fault.nil?

      # When the last wait past the threshold ended, or 0.
      def long_wait_at = status[2]

      def tend
        @profiled ||= Native.profiling?
        ProcessFacts.follow_yjit
        Pools.watch
        output = @output
        describe(output) if output && !output.behind?
      end

      def dump(destination)
        Native.log_states
        wanted = [Clock.nanoseconds - (@settings.keep.to_f * 1e9).round, @began.to_i].max
        from = [wanted, status[1]].max
        output = open_output(destination, from)
        describe(output, all_threads: true)
        output.warning("buffer_too_small", Troubles.too_small(@settings, from)) if from > wanted
        close_output(output)
      end

      def stop_events = begun? && @sums.stop.then { Native.stop_recording }

      def finish
        stop_events
        output = @output
        return @destination&.then { |file| dump(file) } if begun? && @settings.keep
        return unless output

        describe(output) unless Native.fault
        output.warning("recording_full", FULL) if output.full?
        close_output(output, **@sums.to_h)
      end

      def close
        @destination&.close
        return unless begun?

        @began = nil
        Pools.unwatch
        Holds.release(:recording) { Native.end_recording }
      end

      def warning(code, message) = @warnings << [code, message]

      private

      def facts
        { **ProcessFacts.header(FileFormat::RECORDING, Config.current.release), **ProcessFacts.clocks, **@times.opening,
          cores: ProcessFacts.cores, program: ProcessFacts.program, folders: Scope.folders, thread_mode: }
      end

      def thread_mode = Obstacles.thread_mode_cause&.first

      def status = Native.recorder_status || [0, 0, 0, nil, false]

      def open_output(destination, from)
        file_key = SharedCallWriter.file_key(destination.path)
        RecordingFile::Writer.new(destination, stream, @facts.merge(from:)).tap do |file|
          @names = NameWriter.new(file, file_key && SharedCallWriter.new(file, file_key))
        end
      end

      def close_output(output, **more)
        output.close({ **ending, **more, **@times.closing })
        @names.closed
      end

      def ending
        { dropped: status[0], resident: ProcessFacts.resident_bytes, fault: Native.fault, cores: @core_use&.to_h,
          sockets: Native.most_sockets, stacks: %i[guessed checked wrong].zip(Native.stack_guesses).to_h,
          forked: (ProcessFacts.forked_memory if Clock.nanoseconds - @facts.fetch(:monotonic_ns) > LASTING) }
      end

      def describe(output, all_threads: false)
        @names.pass_on(all_threads:)
        thread_mode&.then { |cause| output.note_once("thread_mode", cause:) }
        output.note_once("served") if App.units_served > @served_before
        troubles = Troubles.for(@settings, sampler_problem: status[3], profiled: @profiled)
        (@warnings + troubles).each { |code, message| output.warning(code.to_s, message.to_s) }
      end
    end
  end
end
