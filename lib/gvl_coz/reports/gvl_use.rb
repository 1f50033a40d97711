# frozen_string_literal: true

require_relative "../support/figures"

module GvlCoz
  module Reports
    # Says whether the GVL limits some processes. While it is being handed over, no thread can have it either.
    class GvlUse
      # Parts of the time in which the GVL is not to be had. Above the first it has next to no room for more work, and
      # below the second it has plenty. Below the third, threads wait only because they wake together.
      FULL = 0.9
      ROOMY = 0.7
      MOSTLY_FREE = 0.3

      # Threads waiting on average. With fewer, even a full GVL holds nobody up yet.
      FEW_WAITING = 0.1

      # Of the time. Hand-overs that take less are not worth a clause.
      NOTABLE = 0.03

      # Of the holds. If the holder did not run for this much of them, that is the limit, and not its Ruby.
      STALLED = 0.25

      def initialize(processes)
        @processes = processes
      end

      def sentence(point)
        handover = " and was being handed over for #{Figures.percent(share(:handover))} more" if handover?
        subject = stalled ? "the GVL" : "it"
        held = Figures.percent([share(:held), 1.0].min)
        "#{verdict(point)}: #{subject} was held #{held} of the time#{handover}, " \
          "with #{Figures.number(share(:waited))} threads waiting on average.#{stall}"
      end

      private

      def share(part) = @processes.sum(0.0) { |process| process[part].to_f } / @processes.sum(0.0, &:measured)
      def taken = share(:held) + share(:handover)
      def handover? = share(:handover) >= NOTABLE
      def of_holds(part) = share(part) / [share(:held), 1e-9].max
      def stalled = (%i[asleep coreless].find { |part| of_holds(part) >= STALLED } if taken >= ROOMY)

      def verdict(point)
        few_waiting = share(:waited) < FEW_WAITING
        return "The GVL is not the limit at #{point}" if taken < (few_waiting ? ROOMY : MOSTLY_FREE)
        return "A lack of cores limits #{point}" if stalled == :coreless
        return "C code that sleeps with the GVL limits #{point}" if stalled == :asleep
        return "The GVL is in demand but not full at #{point}" if taken < FULL

        "The GVL #{few_waiting ? "would be the limit for more threads" : "is the limit"} at #{point}"
      end

      def stall
        part = stalled or return
        state = part == :asleep ? "asleep" : "ready to run but had no core"
        " For #{Figures.percent(of_holds(part))} of those holds, the holder was #{state}."
      end
    end
  end
end
