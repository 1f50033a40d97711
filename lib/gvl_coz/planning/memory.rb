# frozen_string_literal: true

require_relative "../support/figures"

module GvlCoz
  module Planning
    # What the processes of one host take. Those that are forked share the pages that none of them has written since.
    class Memory
      # Of a recorded process that was not forked: the part that a worker would still share, and its master's size.
      # docs/plan.md says where they come from.
      USUALLY_SHARED = 0.25
      USUAL_MASTER = 0.6

      # `forks` is whether the server would fork its processes.
      def initialize(models, forks:)
        largest = models.filter_map { |model| model.track.ending }.max_by { |ending| ending["resident"].to_i }.to_h
        @resident = largest["resident"]
        @forked = largest["forked"]
        @forks = forks
      end

      # In bytes, or nil if the recording does not say.
      def for(processes)
        resident = @resident or return
        return resident * processes if processes == 1 || !(@forks || @forked)

        (master(resident) + (processes * (resident - shared(resident)))).round
      end

      def assumption
        resident = @resident or return "The recording does not say how much memory a process takes."
        each = "Each process takes the #{Figures.bytes(resident)} that was recorded, whatever its thread count"
        return "#{each}, and shares none of it." unless @forks || @forked

        sizes = "#{Figures.bytes(shared(resident))} with a master of #{Figures.bytes(master(resident))}"
        return "#{each}. Forked workers share #{sizes}, as recorded." if @forked

        "#{each}. Forked workers would share #{sizes}, which is a rough guess: record several workers to measure it."
      end

      private

      def shared(resident) = @forked&.fetch("shared")&.clamp(0, resident) || (resident * USUALLY_SHARED)

      # A parent that is smaller than what is shared is not the one that forked it.
      def master(resident) = [@forked&.fetch("parent", nil) || (resident * USUAL_MASTER), shared(resident)].max
    end
  end
end
