# frozen_string_literal: true

require_relative "schedule"
require_relative "scheduled_experiment"
require_relative "../support/files"
require_relative "../support/forks"
require_relative "../support/private_file"

module GvlCoz
  module Experiments
    # The server processes of one host that share their work, and so must run the same experiment at once:
    # one that was delayed alone would shed its load to the rest.
    #
    # Whichever holds the lock on the schedule file leads, and writes each experiment there. The rest hold a shared
    # lock on a second file, by which the leader knows of them. A process that dies lets go of its locks.
    class ProcessGroup
      LAST = Plan.new(:last)

      attr_reader :id

      class << self
        # Nil for a process that is not a server's.
        def join(name)
          point, = Native.visits.slice(App::REQUEST, App::JOB).max_by(&:last)
          return unless name && point && App.booted

          # Where a child has copies of the files, they would keep the locks after this process had gone.
          @leaves_in_child ||= Forks.in_child { @current&.close }
          @current = new(File.join(folder, "#{point}-#{Native.checksum(name.b).to_s(16)}"))
        end

        private

        def folder
          Files.make_private_folder(File.join(Files.temporary_folder, "gvl_coz-groups-#{Process.euid}"))
        end
      end

      def initialize(path)
        @schedule = open_file("#{path}.schedule")
        @members = open_file("#{path}.members")
        @id = Random.new.bytes(8).unpack1("H*").to_s
        @posted = 0
        @leading = false
        @members.lock?(File::LOCK_SH)
      end

      # Takes the lead, if nobody has it.
      def lead?
        return true if @leading
        return false unless @schedule.lock?(File::LOCK_EX | File::LOCK_NB)

        @members.lock?(File::LOCK_UN)
        @leading = true
      end

      def followed?
        return true unless @members.lock?(File::LOCK_EX | File::LOCK_NB)

        @members.lock?(File::LOCK_UN)
        false
      end

      def post(round, plan, window)
        ScheduledExperiment.new(id, @posted += 1, round, plan, window).tap do |scheduled|
          @schedule.write(scheduled.encode, 0)
        end
      end

      # Tells the rest that there will be no more.
      def dismiss = post(0, LAST, Clock.now..(Clock.now + 1))

      # One that is new, and not yet over.
      def next_experiment
        scheduled = ScheduledExperiment.decode(@schedule.read_some(ScheduledExperiment::MOST_BYTES, 0))
        return unless scheduled && scheduled.closes_at > Clock.now && @seen != [scheduled.crew, scheduled.number]

        @seen = [scheduled.crew, scheduled.number]
        scheduled
      end

      def leave
        File.delete(@schedule.path, @members.path) if lead? && !followed?
      rescue SystemCallError
        nil # They are only tidied away.
      ensure
        close
      end

      def close = [@schedule, @members].each(&:close)

      private

      def open_file(path) = PrivateFile.new(path, File::RDWR | File::CREAT)
    end
  end
end
