# frozen_string_literal: true

require_relative "../support/process_facts"

module GvlCoz
  module Recorder
    # How much of its cores this process used since it was made, how much nobody did, and how it fared under its CPU
    # quota. Linux only.
    class CoreUse
      TICKS_A_SECOND = 100.0

      # Idle, awaiting the disk, and stolen. What a virtual machine's host takes is no other program's use of a core:
      # it slows whoever runs, and the recorded holds already have that.
      UNUSED_TICKS = /^cpu(\d+) \d+ \d+ \d+ (\d+) (\d+) \d+ \d+ (\d+)/

      def initialize
        @quota = ProcessFacts.quota
        @began = Clock.now
        @before = read
      end

      # In cores, on average. Nil where the system does not say.
      def to_h
        before = @before or return
        seconds = Clock.now - @began
        read&.to_h { |name, now| [name, [now - before.fetch(name), 0.0].max / seconds] } if seconds.positive?
      end

      private

      def read
        allowed = ProcessFacts.read("/proc/self/status").to_s[/^Cpus_allowed:\s*(\S+)/, 1] or return
        mask = allowed.delete(",").hex
        cores = ProcessFacts.read("/proc/stat").to_s.scan(UNUSED_TICKS) #: untyped
        idle = cores.sum { |core, *ticks| mask[core.to_i] * ticks.sum(&:to_i) }
        return unless idle.positive?

        { own: Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID), idle: idle / TICKS_A_SECOND,
          **@quota&.counters { |path| ProcessFacts.read(path) }.to_h }
      end
    end
  end
end
