# frozen_string_literal: true

require_relative "../../support/figures"

module GvlCoz
  module Integrations
    module Tuning
      # A thread count, the reason for it, and the Sample that it rests on, if any.
      Choice = Struct.new(:threads, :reason, :sample)

      # Its words.
      class Choice
        REASONS = {
          gvl_full: "the GVL is full, and more threads only queue for it",
          waiting: "the work waits, and the GVL has room for more",
          fits: "that fills the GVL, unless a lock or a busy service is what the work waits for",
          most: "that is the most that tune_threads and the connections allow",
          rivalled: "the GVL is mostly held outside requests and jobs, so fewer threads could get less of it",
          stalled: "every thread is blocked, and none has finished its work",
          probe: "trying fewer, in case the threads only queue for a lock or a service",
          hurt: "the last step lowered the throughput, so it is undone",
          useless: "the last step gained nothing, so a lock or a service is the limit",
          light: "the load is light, so there is room for a burst",
          range: "that is nearer to what tune_threads and the connections allow"
        }.freeze

        def why = [REASONS.fetch(reason), *figures].join("; ")

        private

        def figures
          seen = sample
          return [] unless seen&.units&.positive?

          held, blocked = [seen.held, seen.blocked].map { |seconds| Figures.time(seconds / seen.units) }
          ["the GVL was held #{Figures.percent(seen.utilisation)} of the time",
           "a unit holds it for #{held} and is blocked for #{blocked}, so #{seen.needed} would fill it"]
        end
      end
    end
  end
end
