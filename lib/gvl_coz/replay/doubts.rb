# frozen_string_literal: true

require_relative "quota"
require_relative "../support/figures"
require_relative "../support/ruby_versions"

module GvlCoz
  module Replay
    # What a recording leaves open. A change is replayed once more for each, with the opposite assumption.
    class Doubts
      # `both` is for the changed replay and the unchanged one, and `changed` for the first alone.
      Doubt = Struct.new(:reason, :both, :changed, :tolerance)

      # How far an answer may move, as a logarithm, before it is no answer.
      TOLERANCE = 0.06
      NEIGHBOURS_TOLERANCE = 0.2

      # Less than this part of the work, the holds or the cores cannot move an answer.
      SLIGHT = 0.005

      # Of the holds. Page faults and the allocator's locks put any holder to sleep for less.
      MUCH_SLEEP = 0.05

      # More would bury the sentence that names them.
      PLACES_NAMED = 3

      def initialize(fleet)
        @fleet = fleet
      end

      def about(change)
        [unknown_sizes, unsized_pool(change), hidden_replies, sleeping_holders(change), neighbours(change),
         throttled_waits, newer_ruby].compact
      end

      # A service on the same host has to wait for a core while the GVL is full, and less with fewer threads. No
      # recording can tell that from a slow reply, so these settings give the far end of the interval.
      def quick_replies(change)
        fewer = change.threads&.<(recorded_threads)
        { quick_replies: true } if fewer && @fleet.cores.taken_by_others >= SLIGHT
      end

      private

      def doubt(reason, both: {}, changed: {}, tolerance: TOLERANCE) = Doubt.new(reason, both, changed, tolerance)
      def share(part, whole) = @fleet.total(part) / [@fleet.total(whole), 1e-9].max
      def recorded_threads = @fleet.busiest[:workers]

      def unknown_sizes
        model = @fleet.models.find { |candidate| candidate[:unknowns].any? } or return
        doubt(unknown_size(model, model[:unknowns]), both: { wary: true })
      end

      def unsized_pool(change)
        model = @fleet.models.find { |candidate| candidate[:unsized_pool] }
        return unless model && change.threads.to_i > recorded_threads

        doubt(unknown_size(model, [model[:unsized_pool]]), changed: { threads: recorded_threads })
      end

      def unknown_size(model, stacks)
        "The answer depends on the size of a lock, pool or queue that the recording does not show: " \
          "#{stacks.first(PLACES_NAMED).map { |stack| model.place(stack) }.join(", ")}."
      end

      def hidden_replies
        return if share(:doubtful, :work) < SLIGHT

        model = @fleet.most(:doubtful)
        doubt("Replies may have arrived while their threads waited for the GVL, and this recording could not " \
              "observe when: #{model.place(model[:doubtful_stack])}. A new recording on Linux times replies on " \
              "sockets, and one made with a single thread hides none.", both: { late_replies: true })
      end

      # They may be waiting for another thread, as SQLite's busy handler does, and that one cannot run meanwhile.
      def sleeping_holders(change)
        threads = change.threads
        return unless threads && recorded_threads > 1 && share(:asleep, :held) >= MUCH_SLEEP

        doubt("Threads were asleep in C code for #{Figures.percent(share(:asleep, :held))} of the time that " \
              "they held the GVL, and the recording does not show whether they were waiting for each other.",
              changed: { more_sleep: (threads - 1).fdiv(recorded_threads - 1) - 1 })
      end

      # A wait that ends while the quota is spent goes on until the next period.
      def throttled_waits
        throttled = @fleet.cores.throttled
        return if throttled < Quota::THROTTLED

        doubt("A CPU quota stopped the program for up to #{Figures.percent(throttled)} of the time, and the " \
              "recording does not show how much longer that made its waits. Record with a higher quota or less load.",
              both: { hastened: throttled })
      end

      def newer_ruby
        ruby = @fleet.busiest.track.fact("ruby")
        return if RubyVersions.tested?(ruby)

        doubt("The answer depends on the order in which threads get the GVL, and replay has not been checked " \
              "against that of Ruby #{Text.printable(ruby)}, which is not first in, first out.",
              both: { jumps_queue: false })
      end

      def neighbours(change)
        taken = @fleet.cores.taken_by_others
        return unless (change.processes || change.cores) && taken >= SLIGHT

        doubt("Other programs used #{Figures.number(taken)} of the " \
              "#{Text.count(@fleet.cores.whole, "core")}, and the recording does not show whether their work " \
              "grows with this program's.",
              both: { growing_neighbours: true }, tolerance: NEIGHBOURS_TOLERANCE)
      end
    end
  end
end
