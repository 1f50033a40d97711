# frozen_string_literal: true

require_relative "cue"
require_relative "../folders"
require_relative "../forks"

module GvlCoz
  module Experiments
    # The server processes of one host that share their work, and so must run the same experiment at once:
    # one that was delayed alone would shed its load to the rest.
    #
    # Whichever holds the lock on the cue file leads, and writes each cue there. The rest hold a shared lock on
    # a second file, by which the leader knows of them. A process that dies lets go of its locks.
    class Crew
      LAST = Plan.new(:last)

      attr_reader :id

      class << self
        # Nil for a process that is not a server's.
        def join(name)
          point, = Native.visits.slice(Servers::Serving::REQUEST, Servers::Serving::JOB).max_by(&:last)
          return unless name && point && Servers::Serving.booted?

          # A child's copies of the files would keep the locks after this process had gone.
          @leaves_in_child ||= Forks.in_child { @current&.close }
          @current = new(File.join(folder, "#{point}-#{Native.checksum(name.b).to_s(16)}"))
        end

        private

        def folder
          Folders.make_private(File.join(OutputFile.temporary_folder, "gvl_coz-crews-#{Process.euid}"))
        end
      end

      def initialize(path)
        @cues = open_file("#{path}.cue")
        @roll = open_file("#{path}.roll")
        @id = Random.new.bytes(8).unpack1("H*").to_s
        @posted = 0
        @leading = false
        @roll.flock(File::LOCK_SH)
      end

      # Takes the lead, if nobody has it.
      def lead?
        return true if @leading
        return false unless @cues.flock(File::LOCK_EX | File::LOCK_NB)

        @roll.flock(File::LOCK_UN)
        @leading = true
      end

      def followed?
        return true unless @roll.flock(File::LOCK_EX | File::LOCK_NB)

        @roll.flock(File::LOCK_UN)
        false
      end

      def post(round, plan, window)
        Cue.new(id, @posted += 1, round, plan, window).tap { |cue| @cues.pwrite(cue.encode, 0) }
      end

      # Tells the rest that there will be no more.
      def dismiss = post(0, LAST, Clock.now..(Clock.now + 1))

      # One that is new, and not yet over.
      def next_cue
        cue = Cue.decode(@cues.pread(Cue::MOST_BYTES, 0))
        return unless cue && cue.closes_at > Clock.now && @seen != [cue.crew, cue.number]

        @seen = [cue.crew, cue.number]
        cue
      rescue EOFError
        nil
      end

      def leave
        File.delete(@cues.path, @roll.path) if lead? && !followed?
      rescue SystemCallError, IOError
        nil # They are only tidied away.
      ensure
        close
      end

      def close = [@cues, @roll].each(&:close)

      private

      def open_file(path) = File.new(path, File::RDWR | File::CREAT, 0o600).binmode
    end
  end
end
