# frozen_string_literal: true

require_relative "keeper"
require_relative "../../formats/segment_folder"
require_relative "../../recorder/worker"
require_relative "../../support/files"
require_relative "../../support/guard"
require_relative "../../support/private_file"
require_relative "../../values/settings"

module GvlCoz
  module Continuous
    # One segment's file, from its draft to its place in the output folder. A child that is forked meanwhile records
    # into it too, so that Resque's jobs are seen.
    class Segment
      # A disk that stays full would fail every one.
      class Draft < Recorder::Destination
        def report_failure(cause) = Segment.warn_of(cause)
      end

      # Puts the file in its place before the recording counts as over, and so before the process can end.
      class Worker < Recorder::Worker
        attr_writer :segment

        def close
          super
        ensure
          @segment.leave
        end
      end

      def self.warn_of(cause)
        Guard.warn_once(:segment, "cannot write a segment: #{cause}. Later ones are still tried, and this is said " \
                                  "only once.")
      end

      # `kind` is "long_wait" if trouble set it off. Otherwise it is a fair sample, and reports add it to the rest.
      def initialize(config, kind = "scheduled")
        @config = config
        @kind = kind
        @folder = SegmentFolder.new(config.output)
        @owner = Process.pid
      end

      def path = @folder.segment(@name)

      # For a Lifecycle, which closes it. Nil in a child that has come too late.
      def worker(settings)
        file = own? ? create : join
        BackgroundThread.give_way
        file && Worker.new(settings, Draft.shared(draft, file), segment: @kind).tap { |worker| worker.segment = self }
      rescue SystemCallError => e
        leave
        raise FileError, "cannot write in #{@folder.path}: #{Files.cause(e)}"
      end

      # Whoever leaves last completes it. A short-lived child leaves all else to its parent.
      def leave
        unlock
        @folder.publish(@name)
      rescue SystemCallError => e
        Segment.warn_of(Files.cause(e))
      ensure
        Guard.attempt("keeping segments") { Keeper.for(@folder).attend(@config, @name) } if own?
      end

      # On some systems, a child's copy of the descriptor would keep its parent's lock.
      def unlock
        @lock&.close
        @lock = nil
      end

      private

      def own? = @owner == Process.pid
      def draft = @folder.draft(@name)

      # With a new name each time, since an ordered recording begins again after an `exec` that failed.
      def create
        @name = SegmentFolder.new_name
        @folder.make
        lock(File::CREAT | File::EXCL)
        PrivateFile.write(@folder.mark(@name), "") if @config.store
        open_draft
      end

      def join
        unlock
        lock(0)
        open_draft
      rescue Errno::ENOENT
        unlock
      end

      def lock(flags)
        @lock = PrivateFile.new(draft, File::RDWR | flags, 0o666).tap { |file| file.lock?(File::LOCK_SH) }
      end

      def open_draft = PrivateFile.new(draft, File::WRONLY | File::APPEND)
    end
  end
end
