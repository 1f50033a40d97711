# frozen_string_literal: true

require_relative "boot"
require_relative "../values/config"
require_relative "serving" if GvlCoz.supported?

module GvlCoz
  module Integrations
    # Makes each of Resque's jobs a unit at the point `job`.
    module ResqueHooks
      ACTIVE_JOB = "ActiveJob::QueueAdapters::ResqueAdapter::JobWrapper"

      # Runs in the child that Resque forks for the job.
      module Job
        def perform
          return super unless Native.followed?

          name = payload["class"].to_s
          # Our hook in Active Job knows its real class, and when it was enqueued.
          return super if name == ACTIVE_JOB && Integrations.const_defined?(:JobHook, false)

          Serving.job(name, nil) { super }
        end
      end

      # The app has loaded by then, and nothing has been forked.
      module Worker
        def startup(...)
          Boot.call(Config.current)
          super
        end
      end

      def self.install
        ::Resque::Job.prepend(Job)
        ::Resque::Worker.prepend(Worker)
      end
    end
  end
end
