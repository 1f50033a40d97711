# frozen_string_literal: true

require_relative "../support/constants"
require_relative "../support/method_swap"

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
        def checkout(...)
          Pools.log(ASKED, self)
          taken = gvl_coz_checkout(...)
        ensure
          Pools.log(taken ? TAKEN : GIVEN, self)
        end

        def checkin(...)
          Pools.log(GIVING, self)
          gvl_coz_checkin(...)
        ensure
          Pools.log(GIVEN, self)
        end
      end

      # What any other pool does when it gets something back. A queue has three names for it, and the program
      # may have redefined any one of them.
      module Offering
        def signal = gvl_coz_signal.tap { Native.log_offer(self, 0) }
        def broadcast = gvl_coz_broadcast.tap { Native.log_offer(self, 0) }
        def push(item) = gvl_coz_push(item).tap { Pools.log_push(self) }
        def enq(item) = gvl_coz_enq(item).tap { Pools.log_push(self) }
        def append(item) = gvl_coz_append(item).tap { Pools.log_push(self) }
      end

      LENDING = %i[checkout checkin].to_h { |name| [name, Lending.instance_method(name)] }.freeze
      METHODS = {
        "ConnectionPool" => LENDING, "ActiveRecord::ConnectionAdapters::ConnectionPool" => LENDING,
        "Thread::ConditionVariable" => %i[signal broadcast].to_h { |name| [name, Offering.instance_method(name)] },
        "Thread::Queue" => { push: :push, enq: :enq, "<<": :append }.transform_values { Offering.instance_method(_1) }
      }.freeze

      @swaps = {}
      @watched = []
      @descriptions = ObjectSpace::WeakMap.new

      class << self
        # Call it again from time to time: a library may load later.
        def watch
          (METHODS.keys - @watched).each do |name|
            owner = Constants.loaded(name)
            next unless owner && fits?(owner, METHODS.fetch(name))

            @swaps[name] ||= METHODS.fetch(name).map { |method, ours| MethodSwap.new(owner, method, ours) }
            MethodSwap.undisturbed { @swaps.fetch(name).each(&:install) }
            Native.log_pool(WATCHED, 0, 0, 0)
            @watched << name
          end
        end

        def unwatch
          @watched.clear
          put_back
        end

        # Leaves the wrappers in place between recordings. YJIT compiles their callers again after each swap, and
        # never frees the old code, so a process that swapped them all day would grow.
        def stay(staying)
          @staying = staying
          put_back
        end

        def log_push(queue) = Native.log_offer(queue, queue.instance_of?(Thread::Queue) ? queue.length : 0)

        def log(action, pool)
          return if @watched.empty?

          description = @descriptions[pool] ||= describe(pool)
          Native.log_pool(action, pool.__id__, description >> 2, description & 3) if description.positive?
        rescue StandardError
          nil # As in another Ractor. The program's call goes on.
        end

        private

        def put_back
          MethodSwap.undisturbed { @swaps.each_value { _1.each(&:remove) } if @watched.empty? && !@staying }
        end

        # Not until the class has its methods, nor if the program has given one of them more parameters than ours.
        def fits?(owner, methods)
          !owner.frozen? && methods.all? do |name, ours|
            theirs = MethodSwap.own_method(owner, name)
            theirs && (ours.arity.negative? || theirs.parameters.map(&:first) == ours.parameters.map(&:first))
          end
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
