# frozen_string_literal: true

require_relative "adviser"
require_relative "meter"
require_relative "policy"
require_relative "puma_pool"
require_relative "sidekiq_pool"
require_relative "../../support/app"
require_relative "../../support/constants"
require_relative "../../support/guard"

module GvlCoz
  module Integrations
    module Tuning
      # The tuning of one pool, for as long as the settings and the pool stay the same.
      class Session
        # Any other server, or both of ours in one process.
        class UnknownPool
          def configured = nil
          def most = nil
          def obstacle = "only a process that runs either Puma or Sidekiq can be resized"
          def current? = !Session.pools.one?
          def restore = nil
        end

        # The most that is advised where nothing else sets a limit.
        MOST_ADVISED = 64

        def self.pools = [PumaPool.find, SidekiqPool.find].compact

        def initialize(config)
          @config = config
          @settings = settings
          pools = Session.pools
          @pool = pools.one? ? pools.first : UnknownPool.new
          @applies = config.tune == :apply && !@pool.obstacle
          @chooser = (@applies ? Policy : Adviser).new(@pool.configured, range)
          @meter = Meter.new
        end

        def announce
          obstacle = @pool.obstacle if @config.tune == :apply
          doing = "#{@applies ? "keeping" : "advising"} a count from #{range.begin} to #{range.end}"
          Guard.warn_once("tuner #{Process.pid} #{doing}", words([obstacle, doing].compact.join("; ")))
        end

        def current? = settings == @settings && @pool.current?

        # False if there were no true figures to go by.
        def tick?
          sample = @meter.read or return false
          before = @chooser.threads
          @chooser.call(sample)&.then { |choice| follow(choice, before) }
          publish
          true
        end

        def close(why)
          App.tuned = nil
          @pool.restore
          Guard.say(words("back to the server's own count: #{why}")) if @applies && @chooser.threads != @pool.configured
        end

        private

        def settings = [@config.tune, @config.tune_threads, connections]

        # The size of Active Record's primary pool, if there is one and it has a limit.
        def connections
          base = Constants.loaded("ActiveRecord::Base") #: untyped
          base.connection_handler.retrieve_connection_pool("ActiveRecord::Base")&.size if base
        end

        def range
          _tune, asked, connections = @settings
          least = asked&.begin || 1
          wanted = asked&.end || [@pool.configured || connections || MOST_ADVISED, least].max
          most = [wanted, connections, (@pool.most if @applies)].compact.min
          [least, most].min..most
        end

        def follow(choice, before)
          @pool.resize(choice.threads) if @applies
          count = Text.count(choice.threads, "thread")
          Guard.say(words("#{@applies ? "#{count}, from #{before}" : "advises #{count}"}: #{choice.why}"))
        end

        def publish
          threads = @chooser.threads
          needed = @chooser.latest&.needed
          App.tuned = { threads:, needed:, applied: @applies ? 1 : 0 } if threads && needed
        end

        def words(text) = "tuner in #{Process.pid}: #{text}"
      end
    end
  end
end
