# frozen_string_literal: true

require_relative "../support/extension"

module GvlCoz
  module Integrations
    # For Solid Queue's Worker, whose own thread claims the jobs and hands them to a pool.
    #
    # A job's stamps do not change when it is retried by hand, unblocked or given back. But no job was ready when a
    # poll that had room for one came back empty, so none that is claimed later was due before that.
    module SolidQueueHook
      # Far more than a process can have claimed and not begun. It bounds what jobs that never begin leave behind.
      MOST_KEPT = 2048

      @not_ready_at = {}

      class << self
        def claimed(executions, not_ready_at)
          executions.each { |execution| @not_ready_at[execution.job_id] = not_ready_at }
          @not_ready_at.shift while @not_ready_at.size > MOST_KEPT
        end

        # In seconds since 1970, or nil. Only once for each claim.
        def not_ready_at(job) = @not_ready_at.delete(job.provider_job_id)
      end

      private

      def claim_executions(...)
        began = Process.clock_gettime(Process::CLOCK_REALTIME)
        had_room = pool.idle?
        super.tap do |executions|
          @gvl_coz_empty_at = began if had_room && executions.empty?
          SolidQueueHook.claimed(executions, @gvl_coz_empty_at) if Native.followed?
        end
      end

      # Replay knows a poller by these rests.
      def interruptible_sleep(...) = GvlCoz.idle { super }
    end
  end
end
