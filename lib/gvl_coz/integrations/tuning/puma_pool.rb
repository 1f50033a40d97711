# frozen_string_literal: true

module GvlCoz
  module Integrations
    module Tuning
      # The threads of the Puma server in this process.
      class PumaPool
        # Puma 8.0 takes a new count, but keeps the threads that it has.
        SHRINKS = Gem::Version.new("8.2")

        # Puma's control app is a server too, with threads of another name.
        def self.find
          workers = Thread.list.select { |thread| thread.name&.start_with?("puma srv tp") }
          server = workers.filter_map { |thread| thread.puma_server if thread.respond_to?(:puma_server) }.first
          new(server) if server
        end

        attr_reader :configured

        def initialize(server)
          @server = server
          @run = server.thread
          @least = server.min_threads
          @configured = @threads = server.max_threads
        end

        def most = nil

        def obstacle
          version = ::Puma::Const::VERSION
          "Puma #{version} cannot be resized, which takes #{SHRINKS}" if Gem::Version.new(version) < SHRINKS
        end

        # With fork_worker, a server is run again with a new pool. And a plugin may set a count of its own.
        def current? = @server.thread == @run && @server.max_threads == @threads

        # A thread over the count ends between two requests, but only while there are more than the minimum.
        def resize(threads)
          @server.update_thread_pool_min_max(min: [@least, threads].min, max: threads)
          @threads = threads
        end

        def restore
          resize(configured) if @threads != configured && @server.max_threads == @threads
        end
      end
    end
  end
end
