# frozen_string_literal: true

require_relative "lifecycle"
require_relative "../formats/file_format"
require_relative "../formats/profile/writer"
require_relative "../support/endings"

module GvlCoz
  # Starts the process's profile and its recording. There is one of each at a time.
  module Collectors
    ENDED_IN_VAIN = "the recording or profile has ended early, because the process was about to end but then did not"

    OFFER_POLL = 0.001

    @claimants = []
    @latest = {}
    @with_files = {}

    class << self
      # Beside a busy thread, each file that is loaded can cost several timeslices. So a server does it as it boots.
      def load(kind)
        kind == :profile ? Parts.load("experiments/worker") : Parts.load("recorder/worker")
      end

      # For the program itself, which will ask for the results. Returns the Lifecycle.
      def start(settings, output)
        load(settings.kind)
        if settings.given[:dump_on_wait] && !output
          raise ArgumentError, "dump_on_wait: needs an output: to name its files after"
        end

        claim do
          make_room(settings.kind)
          worker = settings.kind == :profile ? own_profile(settings, output) : own_recording(settings, output)
          launch(worker, settings, output)
        end
      end

      # For a mode or a command, whose file other processes may share.
      def start_automatic(settings, path)
        load(settings.kind)
        worker = settings.kind == :profile ? shared_profile(settings, path) : shared_recording(settings, path)
        claim { launch(worker, settings, path, automatic: true) }
      end

      # For a recording that somebody ordered, and whose file is open already.
      def start_worker(worker) = claim { launch_recorder(worker) }

      # For one that nobody waits for. It starts only if nothing else runs and the block agrees, and any claim ends it.
      def offer(worker)
        @offering = Thread.current
        idle? && yield ? @offered = launch_recorder(worker) : worker.close
      ensure
        @offering = nil
      end

      def idle? = @claimants.none?(&:alive?) && @latest.values.none?(&:running?) && !Native.recorder_status

      # Ends what was offered, and refuses offers while the block runs. A signal handler could not take a lock, so each
      # side says that it is there before it looks for the other. A forked child has neither's thread.
      def claim
        @claimants << Thread.current
        BackgroundThread.hurry { end_offered } if @offering&.alive? || @offered&.running?
        yield
      ensure
        @claimants.delete(Thread.current)
      end

      # Returns the Lifecycle that it ended, or nil.
      def finish_automatic(kind)
        current = @latest[kind]
        current.tap(&:finish) if current&.automatic? && current.running?
      end

      private

      def end_offered
        sleep OFFER_POLL while @offering&.alive?
        @offered&.finish
      end

      def launch_recorder(worker) = launch(worker, worker.settings, worker.destination.path, automatic: true)

      def make_room(kind)
        finish_automatic(kind)
        Recorder::Session.reclaim if kind == :recording
        taken = @latest[kind]&.running? || (kind == :recording && Native.recorder_status)
        raise Error, "a #{kind} is already running: stop it first" if taken
      end

      def launch(worker, settings, path, automatic: false)
        kind = settings.kind
        at_exit { BackgroundThread.hurry { @latest[kind]&.finish } } unless @latest.key?(kind)
        follow_abrupt_ends if path && @with_files.empty?
        lifecycle = @latest[kind] = Lifecycle.new(worker, automatic:)
        @with_files[kind] = lifecycle if path
        @whole_run = lifecycle if settings.given.key?(:turn)
        lifecycle
      end

      # Results that are only in memory end with the process anyway. An end-to-end run is over only when the program
      # is, and `bundle exec` is not that.
      def follow_abrupt_ends
        ended = [] #: Array[Lifecycle[untyped]]
        Endings.before_abrupt_end do |seconds, for_good|
          ended = @with_files.values.select { |lifecycle| lifecycle.running? && (for_good || lifecycle != @whole_run) }
          ended.each { |lifecycle| lifecycle.finish(seconds / ended.size) }
        end
        Endings.if_called_off { Guard.say(ENDED_IN_VAIN) unless ended.all?(&:automatic?) }
      end

      def own_profile(settings, output)
        file = output && FileFormat::PROFILE.create(output)
        Experiments::Worker.new(settings, ProfileFile::Writer.new(file:, keep: true))
      end

      def shared_profile(settings, path)
        Experiments::Worker.new(settings, ProfileFile::Writer.new(file: FileFormat::PROFILE.append(path), keep: false))
      end

      def own_recording(settings, output) = Recorder::Worker.new(settings, Recorder::Destination.create(output))
      def shared_recording(settings, path) = Recorder::Worker.new(settings, Recorder::Destination.shared(path))
    end
  end
  private_constant :Collectors
end
