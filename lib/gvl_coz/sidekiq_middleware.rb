# frozen_string_literal: true

require_relative "../gvl_coz"

module GvlCoz
  # Sidekiq server middleware that makes each job a unit at the point `job`.
  class SidekiqMiddleware
    # Tells spans their times, from inside whatever middleware opened them.
    class Innermost
      def call(_instance, _job, _queue)
        yield
      ensure
        Servers::Outlets.annotate(Servers::Serving.current&.timing) if Native.followed?
      end
    end
    private_constant :Innermost

    # Rails calls this itself. It does nothing outside a Sidekiq server.
    def self.install
      ::Sidekiq.configure_server do |sidekiq|
        sidekiq.server_middleware { |chain| chain.prepend(self) }
        sidekiq.on(:startup) do
          sidekiq.server_middleware { |chain| chain.prepend(self) && chain.add(Innermost) }
          GvlCoz.send(:boot, GvlCoz.config)
        end
      end
    end

    def call(_instance, job, _queue)
      return yield unless Native.followed?

      Servers::Serving.job(job["wrapped"] || job["class"], enqueued_at(job)) do |unit|
        yield
      ensure
        ::Sidekiq::Context.add(:gvl, unit.timing.to_s) if unit&.timing && unit.config.log
      end
    end

    private

    # In seconds until Sidekiq 8, and milliseconds since.
    def enqueued_at(job)
      time = job["enqueued_at"]
      return unless time.is_a?(Integer) || time.is_a?(Float)

      time > 1e11 ? time / 1000.0 : time.to_f
    end
  end
end
