# frozen_string_literal: true

require_relative "boot"
require_relative "../values/config"
require_relative "serving" if GvlCoz.supported?

module GvlCoz
  # Sidekiq server middleware that makes each job a unit at the point `job`.
  class SidekiqMiddleware
    # Tells spans their times, from inside whatever middleware opened them.
    class Innermost
      # A place in the chain costs every job, so it waits until there are spans to tell.
      def self.join(chain)
        Integrations::Callbacks.before_annotating { chain.add(self) } if GvlCoz.supported?
      end

      def call(_instance, _job, _queue)
        yield
      ensure
        Integrations::Callbacks.annotate(Integrations::ServedUnit.current) if Native.followed?
      end
    end

    # Sidekiq makes its launcher once the app has loaded and configured it, and before it takes any job.
    module Launch
      def initialize(config, *_rest, **_options)
        # Sidekiq 8.1 runs the server's chain. Sidekiq 7 runs each capsule's copy of it, which may exist by now.
        (config.respond_to?(:capsules) ? [config, *config.capsules.values] : [::Sidekiq]).each do |owner|
          owner.server_middleware { |chain| chain.prepend(SidekiqMiddleware) && Innermost.join(chain) }
        end
        Integrations::Boot.call(Config.current)
        super
      end
    end
    private_constant :Innermost, :Launch

    # Rails calls this itself. It does nothing outside a Sidekiq server.
    def self.install
      ::Sidekiq.configure_server do |sidekiq|
        sidekiq.server_middleware { |chain| chain.prepend(self) }
        ::Sidekiq::Launcher.prepend(Launch) if defined?(::Sidekiq::Launcher)
      end
    end

    def call(_instance, job, _queue)
      return yield unless Native.followed?

      own = nil #: Integrations::ServedUnit?
      Integrations::Serving.job(job["wrapped"] || job["class"], enqueued_at(job)) do |unit|
        own = unit
        yield
      end
    ensure
      ::Sidekiq::Context.add(:gvl, Integrations::LogWords.gvl(own)) if own&.timed? && own.config.log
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
