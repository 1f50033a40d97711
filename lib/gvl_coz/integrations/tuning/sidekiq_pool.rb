# frozen_string_literal: true

module GvlCoz
  module Integrations
    module Tuning
      # The threads of the Sidekiq in this process. Those over the count are held back before they fetch, when they
      # have neither a job nor a connection to Redis.
      class SidekiqPool
        # For Sidekiq::Processor, whose loop is `process_one until @done`.
        module Hook
          # Sidekiq calls this on every thread to quiet it, and so before it stops.
          def terminate(wait = false) # rubocop:disable Style/OptionalBooleanParameter
            super(false)
            SidekiqPool.gated&.let_go(capsule)
            super
          end

          private

          def process_one
            super unless SidekiqPool.gated&.held_back?(capsule)
          end
        end

        # One count. A thread that gets one of the `places` waits until `ended` closes. It takes no lock, so that a
        # signal handler may quiet Sidekiq.
        Spell = Struct.new(:places, :ended)

        class << self
          attr_accessor :gated
        end

        def self.find
          capsule = Thread.list.filter_map { |thread| thread[:sidekiq_capsule] }.first
          new(capsule) if capsule
        end

        attr_reader :configured
        alias most configured

        def initialize(capsule)
          @capsule = capsule
          @configured = capsule.config.total_concurrency
          @spell = Spell.new([], Thread::Queue.new)
          @quiet = false
        end

        def obstacle
          if @capsule.config.capsules.size > 1
            return "this Sidekiq has several capsules, whose counts are left as they are"
          end

          return if ::Sidekiq::Processor.private_method_defined?(:process_one)

          "Sidekiq #{::Sidekiq::VERSION} cannot be resized"
        end

        def current? = true

        def resize(threads)
          ::Sidekiq::Processor.prepend(Hook)
          SidekiqPool.gated = self
          hold_back(configured - threads)
        end

        def restore = hold_back(0)

        # True after a wait, so that the thread looks again at whether it should end.
        def held_back?(capsule)
          spell = @spell
          return false if @quiet || !capsule.equal?(@capsule) || !spell.places.pop

          spell.ended.pop
          true
        end

        def let_go(capsule)
          return unless capsule.equal?(@capsule)

          @quiet = true
          @spell.ended.close
        end

        private

        def hold_back(count)
          last = @spell
          @spell = Spell.new(Array.new(count, true), Thread::Queue.new)
          last.ended.close
        end
      end
    end
  end
end
