# frozen_string_literal: true

require_relative "../../support/background_thread"
require_relative "../../support/guard"

module GvlCoz
  # The mode `continuous`: its segments, from when they are planned until a store has them.
  module Continuous
    # Work that nobody waits for. Its thread lives only while there is some to do.
    class Chore
      # Nil once the process is ending, when Ruby starts no more threads.
      def self.thread(name, &work)
        BackgroundThread.killable("gvl_coz #{name}") { Guard.attempt("the thread for #{name}", &work) }
      rescue ThreadError
        raise if Thread.main.alive?
      end

      def initialize(name, &work)
        @name = name
        @work = work
        @lock = Thread::Mutex.new
      end

      # If it is being done now, it is done once more afterwards.
      def request
        @lock.synchronize do
          @wanted = true
          @thread = Chore.thread(@name) { @work.call while take_request? } unless @thread&.alive?
        end
      end

      private

      def take_request?
        @lock.synchronize do
          wanted = @wanted
          @wanted = false
          @thread = nil unless wanted
          wanted
        end
      end
    end
  end
  private_constant :Continuous
end
