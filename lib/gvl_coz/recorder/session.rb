# frozen_string_literal: true

require_relative "core_use"
require_relative "memory_output"
require_relative "output"
require_relative "pools"
require_relative "../allocation_counter"
require_relative "../experiments/obstacles"

module GvlCoz
  module Recorder
    # One hold on the C core's recorder, and the files that come of it. Only one thread at a time uses it.
    class Session
      FULL = "The recording reached its size limit and ended early. Record for less time, or keep the last seconds."

      # Tells this process's part of a file from the others'.
      attr_reader :stream

      class << self
        # A profile's own, which ends if the program wants the recorder.
        attr_accessor :borrowed
      end

      def initialize(settings, destination)
        @settings = settings
        @destination = destination
        @stream = Random.new.rand(1 << 63)
        @facts = facts
        @warnings = []
      end

      def begin
        Session.borrowed&.close
        @allocated = AllocationCounter.counts
        @core_use = CoreUse.new
        Native.distrust_top_line(ProcessFacts.stale_lines?)
        problem = Native.begin_recording(@settings.buffer, @settings.keep, @settings.dump_on_wait,
                                         (@settings.interval if @settings.stacks?), @settings.native?)
        raise Error, problem if problem

        @began = Clock.nanoseconds
        Marks.hold(:recording)
        Native.log_states
        Pools.watch
        @output = @destination&.then { |file| open_output(file, @began) } unless @settings.keep
      end

      def borrow
        self.begin
        Session.borrowed = self
      end

      # Ends the events, and returns them. Nil if it was closed meanwhile.
      def to_track
        stop_events
        track = MemoryOutput.new(@facts.merge(from: [@began.to_i, status[1]].max, thread_mode:)).track if begun?
        track if begun?
      end

      def begun? = !@began.nil?

      # Whether it can go no further.
      def failed? = @output&.failed? || @output&.full? || !Native.fault.nil?

      # When the last wait past the threshold ended, or 0.
      def long_wait_at = status[2]

      def tend
        @profiled ||= Native.profiling?
        Native.distrust_top_line(ProcessFacts.stale_lines?) # Rails turns YJIT on late.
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
        output.warning("buffer_too_small", too_small(from)) if from > wanted
        output.close(ending)
      end

      def stop_events
        Native.stop_recording if begun?
      end

      def finish
        stop_events
        output = @output
        return @destination&.then { |file| dump(file) } if begun? && @settings.keep
        return unless output

        describe(output) unless Native.fault
        output.warning("recording_full", FULL) if output.full?
        output.close(ending.merge(allocations: AllocationCounter.since(@allocated)))
      end

      def close
        @destination&.close
        return unless begun?

        @began = nil
        Pools.unwatch
        Native.end_recording
        Marks.release(:recording)
      end

      def warning(code, message) = @warnings << [code, message]

      private

      def facts
        ProcessFacts.header(OutputFile::RECORDING).merge(
          ProcessFacts.clocks, { cores: ProcessFacts.cores, program: File.basename($PROGRAM_NAME.to_s[/\A\S*/].to_s),
                                 folders: Scope.folders, thread_mode: }
        )
      end

      def thread_mode = Experiments::Obstacles.thread_mode_cause&.first

      def too_small(from)
        "The buffer held only the last #{((Clock.nanoseconds - from) / 1e9).round(2)} s of the #{@settings.keep} s " \
          "to keep. Give it more memory."
      end

      def status = Native.recorder_status || [0, 0, 0, nil, false]
      def open_output(destination, from) = Output.new(destination, stream, @facts.merge(from:))

      def ending
        { dropped: status[0], resident: ProcessFacts.resident_bytes, fault: Native.fault, cores: @core_use&.to_h,
          sockets: Native.most_sockets }
      end

      def describe(output, all_threads: false)
        output.describe(all_threads:)
        output.thread_mode(thread_mode)
        [*@warnings, *troubles].each { |code, message| output.warning(code.to_s, message.to_s) }
      end

      def troubles
        stacks = status[3] || Platform.stack_problem if @settings.stacks?
        unwinder = Native.load_unwinder if @settings.native?
        [(["sampling_unavailable", "The recording lacks samples: #{stacks}."] if stacks),
         (["native_unavailable", "The recording has no C functions, because #{unwinder}."] if unwinder),
         (["delays_recorded", "A profile's experiments delayed the program during this recording."] if @profiled),
         Experiments::Obstacles.sampler_trouble].compact
      end
    end
  end
end
