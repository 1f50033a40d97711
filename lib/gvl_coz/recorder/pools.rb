# frozen_string_literal: true

require_relative "method_swap"
require_relative "../support/constants"

module GvlCoz
  module Recorder
    # Logs the use of pools while a recording runs, since one that nobody waits for shows in no event of the GVL.
    module Pools
      # The numbers are those of core/events.h.
      WATCHED = 0
      ASKED = 1
      TAKEN = 2
      GIVEN = 3
      GIVING = 4
      OF_ACTIVE_RECORD = 1
      SIZED_BY_THREADS = 2

      # For the usual pools, which can say how large they are.
      module Lending
        def checkout(*arguments, **options, &block)
          Pools.log(ASKED, self)
          taken = gvl_coz_checkout(*arguments, **options, &block)
        ensure
          Pools.log(taken ? TAKEN : GIVEN, self)
        end

        def checkin(*arguments, **options, &block)
          Pools.log(GIVING, self)
          gvl_coz_checkin(*arguments, **options, &block)
        ensure
          Pools.log(GIVEN, self)
        end
      end

      # What any other pool does when it gets something back.
      module Offering
        def signal = gvl_coz_signal.tap { Native.log_offer(self, 0) }
        def broadcast = gvl_coz_broadcast.tap { Native.log_offer(self, 0) }
        def push(item) = gvl_coz_push(item).tap { Native.log_offer(self, instance_of?(Thread::Queue) ? length : 0) }
      end

      LENDING = %i[checkout checkin].to_h { |name| [name, Lending.instance_method(name)] }.freeze
      METHODS = {
        "ConnectionPool" => LENDING, "ActiveRecord::ConnectionAdapters::ConnectionPool" => LENDING,
        "Thread::ConditionVariable" => %i[signal broadcast].to_h { |name| [name, Offering.instance_method(name)] },
        "Thread::Queue" => %i[push << enq].to_h { |name| [name, Offering.instance_method(:push)] }
      }.freeze

      @swaps = {}
      @watched = []
      @descriptions = ObjectSpace::WeakMap.new

      class << self
        # Call it again from time to time: a library may load later.
        def watch
          (METHODS.keys - @watched).each do |name|
            swaps = @swaps[name] || swaps_for(name)
            next unless swaps

            @swaps[name] = swaps
            swaps.each(&:install)
            Native.log_pool(WATCHED, 0, 0, 0)
            @watched << name
          end
        end

        def unwatch = @watched.pop(@watched.size).each { |name| @swaps[name]&.each(&:remove) }

        def log(action, pool)
          description = @descriptions[pool] ||= describe(pool)
          Native.log_pool(action, pool.__id__, description >> 2, description & 3) if description.positive?
        rescue StandardError
          nil # As in another Ractor. The program's call goes on.
        end

        private

        # Nil until the class has its methods.
        def swaps_for(name)
          owner = Constants.loaded(name) or return
          methods = METHODS.fetch(name)
          return if owner.frozen? || !methods.keys.all? { |method| owner.public_method_defined?(method, false) }

          methods.map { |method, replacement| MethodSwap.new(owner, method, replacement) }
        rescue NameError
          nil
        end

        # Its size and its flags in one number, which a WeakMap keeps. Zero for a pool with no limit.
        def describe(pool)
          size = pool.size
          return 0 unless size.is_a?(Integer) && size.between?(1, 1 << 20)

          flags = pool.respond_to?(:db_config) ? OF_ACTIVE_RECORD : 0
          (size << 2) | flags | (size == ENV["RAILS_MAX_THREADS"].to_i || sidekiqs?(pool) ? SIZED_BY_THREADS : 0)
        end

        # Each capsule has a pool as large as its concurrency.
        def sidekiqs?(pool)
          sidekiq = Constants.loaded("Sidekiq") #: untyped
          sidekiq.respond_to?(:redis_pool) && sidekiq.server? && pool.equal?(sidekiq.redis_pool)
        end
      end
    end
  end
end
