# frozen_string_literal: true

require_relative "../runtime/mode_state"
require_relative "../support/background_thread"
require_relative "../values/blame"

module GvlCoz
  module Integrations
    # The whole process's times since it was last read. The C core's counts begin again at each fork and whenever
    # the timers come on, so only these differences can be added to a counter.
    class ProcessReader
      # Seconds. `measured` is its length, and `caused` has the waits by the label of what held the GVL.
      Interval = Struct.new(:measured, :held, :waited, :caused)

      MOST_LABELS = 200
      FIXED_LABELS = [Blame::GC, Blame::OTHER, "(hand-over)"].freeze

      # A thread of ours that has just ended, as a recorder does, is among these.
      FINISHED_THREADS = 16

      # name_kind, in vm/base/activities.h.
      LABELS = 1

      # Threads of one pool differ by a number or an id, and a new process may give them new ones.
      NUMBERED_WORD = /[[:alnum:]]*\d[[:alnum:]]*/

      def initialize(blame: true)
        @blame = blame
        @labels = {}
        @epoch = @ledger_epoch = nil
        @delay_phase = Native.delay_phase
      end

      # Nil if nothing is being measured, or if an experiment's delays were in it.
      def read
        phase = @delay_phase
        interval = read_counts if ModeState.on? || Native.started?
        @delay_phase = Native.delay_phase
        interval if interval&.measured&.positive? && phase.even? && phase == @delay_phase
      end

      private

      def read_counts
        epoch = Native.epoch
        threads, totals = Native.read_process(FINISHED_THREADS, false, false)
        return unless threads && epoch == Native.epoch

        Interval.new(*times(epoch, threads, totals), @blame ? caused : {})
      end

      # The oldest thread's times add up to the time for which the timers have been on.
      def times(epoch, threads, totals)
        start_again(epoch) unless epoch == @epoch
        now = [threads.map { |row| row.last.first(3).sum }.max, *totals.first(2)]
        measured, held, waited = now.zip(@before).map { |count, before| count - before }
        @before = now
        [measured, held, waited - our_waits(threads)].map { |time| [time, 0].max / 1e9 }
      end

      def start_again(epoch)
        @epoch = epoch
        @before = [0, 0, 0]
        @our_waits = {}
      end

      # They are not the program's.
      def our_waits(threads)
        before = @our_waits
        @our_waits = threads.select { |row| BackgroundThread.named?(row[1]) }.to_h { |row| [row.first, row.last[1]] }
        @our_waits.sum { |id, waited| waited - before.fetch(id, 0) }
      end

      def caused
        parties, times, epoch = Native.read_wait_caused(BackgroundThread::PREFIX)
        return {} unless parties && times

        @charged = Hash.new(0) unless epoch == @ledger_epoch
        @ledger_epoch = epoch
        of_units = labels_of_units
        times.each_with_object(Hash.new(0.0)) do |(party, time), sums|
          more = time - @charged[party]
          next unless more.positive?

          @charged[party] = time
          name = Text.valid(parties.fetch(party).first)
          sums[admit(of_units.key?(name) ? name : name.gsub(NUMBERED_WORD, "N"))] += more / 1e9
        end
      end

      def labels_of_units = Native.recorded_names(LABELS, 0).first.to_h { |name| [Text.valid(name), true] }

      def admit(label)
        return label if FIXED_LABELS.include?(label)

        @labels.fetch(label) { @labels.size < MOST_LABELS ? @labels[label] = label : Blame::OTHER }
      end
    end
  end
end
