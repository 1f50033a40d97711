# frozen_string_literal: true

require_relative "chore"
require_relative "retention"
require_relative "sender"
require_relative "../../formats/segment_folder"
require_relative "../../support/guard"

module GvlCoz
  module Continuous
    # Looks after finished segments, in any mode. Tidying and sending have a thread each, so that a store that hangs
    # cannot let the disk fill.
    class Keeper
      # Seconds. A draft that is younger may not have been locked yet.
      ABANDONED_AFTER = 5.0

      # Seconds for which to wait for children that share a segment, and between looks.
      CHILDREN_PATIENCE = 10.0
      POLL = 0.1

      class << self
        # A forked child has its own.
        def for(folder)
          keeper = @keeper
          keeper&.keeps?(folder.path) ? keeper : @keeper = new(folder)
        end

        def trouble = @keeper&.trouble
      end

      def initialize(folder)
        @folder = folder
        @pid = Process.pid
        @retention = Retention.new(folder)
        @sender = Sender.new
        @tidying = Chore.new("tidying") { tidy }
        @sending = Chore.new("sending") { send_all }
      end

      def keeps?(path) = @pid == Process.pid && @folder.path == path
      def trouble = (@sender.trouble if @pid == Process.pid)

      # Returns at once. `name` is a segment that this process has just finished its part of.
      def attend(config, name = nil)
        @config = config
        @latest = name if name
        @tidying.request
      end

      private

      def tidy
        await_children
        on_disk { @folder.drafts.each { |name| @folder.publish(name) if abandoned?(name) } }
        on_disk { @retention.prune(@config.retain) }
        @sending.request if @config.store
      end

      def send_all = on_disk { @sender.send_all(@folder) { @config.store } }

      def await_children
        name = @latest or return
        @latest = nil
        deadline = Clock.now + CHILDREN_PATIENCE
        sleep POLL while File.exist?(@folder.draft(name)) && Clock.now < deadline
      end

      def abandoned?(name)
        Time.now - File.mtime(@folder.draft(name)) > ABANDONED_AFTER
      rescue Errno::ENOENT
        false
      end

      def on_disk
        yield
      rescue SystemCallError => e
        Guard.warn_once(:keeping, "cannot look after the segments in #{@folder.path}: #{Files.cause(e)}. " \
                                  "This is said only once.")
      end
    end
  end
end
