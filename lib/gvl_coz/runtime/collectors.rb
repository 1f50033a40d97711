# frozen_string_literal: true

require_relative "lifecycle"
require_relative "../formats/file_format"
require_relative "../formats/profile/writer"

module GvlCoz
  # Starts the process's profile and its recording. There is one of each at a time.
  module Collectors
    @latest = {}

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

        make_room(settings.kind)
        launch(settings.kind == :profile ? own_profile(settings, output) : own_recording(settings, output), settings)
      end

      # For a mode or a command, whose file other processes may share.
      def start_automatic(settings, path)
        load(settings.kind)
        worker = settings.kind == :profile ? shared_profile(settings, path) : shared_recording(settings, path)
        launch(worker, settings, automatic: true)
      end

      # Returns the Lifecycle that it ended, or nil.
      def finish_automatic(kind)
        current = @latest[kind]
        current.tap(&:finish) if current&.automatic? && current.running?
      end

      private

      def make_room(kind)
        finish_automatic(kind)
        Recorder::Session.reclaim if kind == :recording
        taken = @latest[kind]&.running? || (kind == :recording && Native.recorder_status)
        raise Error, "a #{kind} is already running: stop it first" if taken
      end

      def launch(worker, settings, automatic: false)
        kind = settings.kind
        at_exit { @latest[kind]&.finish } unless @latest.key?(kind)
        @latest[kind] = Lifecycle.new(worker, automatic:)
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
