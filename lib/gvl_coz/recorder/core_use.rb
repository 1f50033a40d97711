# frozen_string_literal: true

require_relative "../support/process_facts"

module GvlCoz
  module Recorder
    # How much of its cores this process used since it was made, and how much nobody did. Linux only.
    class CoreUse
      TICKS_A_SECOND = 100.0

      # Idle, awaiting the disk, and stolen. What a virtual machine's host takes is no other program's use of a core:
      # it slows whoever runs, and the recorded holds already have that.
      UNUSED_TICKS = /^cpu(\d+) \d+ \d+ \d+ (\d+) (\d+) \d+ \d+ (\d+)/

      def initialize
        @before = read
      end

      # In cores, on average. Nil where the system does not say.
      def to_h
        before = @before or return
        seconds, own, idle = read&.zip(before)&.map { |now, was| now - was.to_f }
        { own: own / seconds, idle: [idle, 0].max / seconds } if own && idle && seconds&.positive?
      end

      private

      def read
        allowed = ProcessFacts.read("/proc/self/status").to_s[/^Cpus_allowed:\s*(\S+)/, 1] or return
        mask = allowed.delete(",").hex
        cores = ProcessFacts.read("/proc/stat").to_s.scan(UNUSED_TICKS) #: untyped
        idle = cores.sum { |core, *ticks| mask[core.to_i] * ticks.sum(&:to_i) }
        [Clock.now, Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID), idle / TICKS_A_SECOND] if idle.positive?
      end
    end
  end
end
