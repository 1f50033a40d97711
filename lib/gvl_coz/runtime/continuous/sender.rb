# frozen_string_literal: true

require_relative "chore"
require_relative "store"
require_relative "../app_code"
require_relative "../../support/files"
require_relative "../../support/guard"

module GvlCoz
  module Continuous
    # Gives the store each segment in a folder that it has not had, whichever process made it.
    class Sender
      # Seconds between tries. They double while the store fails.
      PAUSES = 1.0..300.0

      # Seconds that the store may take over one segment.
      PATIENCE = 120.0

      # Why the last try failed, or nil.
      attr_reader :trouble

      def initialize(pauses: PAUSES, patience: PATIENCE)
        @pauses = pauses
        @pause = pauses.begin
        @patience = patience
        @random = Random.new
      end

      # Returns once none is left. One that fails goes to the back, so that it cannot hold up the rest.
      # The block gives the setting `store`, which may change meanwhile.
      def send_all(folder)
        queue = folder.marked
        while (name = queue.shift) && (store = yield)
          next if settled?(folder, Store.new(store), name)

          back_off
          marked = folder.marked
          queue = (queue & marked) | (marked - [name]) | (marked & [name])
        end
      end

      private

      # For up to a quarter less, so that a fleet does not come back all at once.
      def back_off
        sleep @pause * (1 - (@random.rand / 4))
        @pause = (@pause * 2).clamp(@pauses)
      end

      # True also where there is nothing to do, or another process is doing it. A draft becomes a segment and never
      # the reverse, so they are looked for in that order.
      def settled?(folder, store, name)
        return true if File.exist?(folder.draft(name))

        failure = folder.alone_with(folder.mark(name)) do
          outcome = (deliver(store, folder.segment(name)) if folder.size(name))
          File.delete(folder.mark(name)) unless outcome
          outcome
        end
        failure.nil?
      end

      # Returns what went wrong, or nil.
      def deliver(store, path)
        trouble = @trouble = attempt(store, path)
        @pause = @pauses.begin unless trouble
        return unless trouble

        Guard.warn_once(:store, "the store did not take a segment: #{trouble}. Segments wait in " \
                                "#{File.dirname(path)}, and it is tried again. This is said only once.")
        trouble
      end

      # A call that ignores being killed is the only one, so that threads do not pile up.
      def attempt(store, path)
        return "an earlier call to it has still not ended" if @call&.alive?

        outcome = "its thread was killed" #: String?
        call = @call = Chore.thread("store") do
          outcome = AppCode.failure { store.put(path) }&.then { |error| AppCode.describe(error) }
        end
        return outcome if call.nil? || call.await(@patience)

        call.kill
        "it gave no answer in #{@patience.round} s"
      end
    end
  end
end
