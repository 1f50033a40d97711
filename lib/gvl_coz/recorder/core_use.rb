# frozen_string_literal: true

require_relative "../process_facts"

module GvlCoz
  module Recorder
    # How much of its cores this process used since it was made, and how much nobody did. Linux only.
    class CoreUse
      TICKS_A_SECOND = 100.0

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
        cores = ProcessFacts.read("/proc/stat").to_s.scan(/^cpu(\d+) \d+ \d+ \d+ (\d+) (\d+)/) #: untyped
        idle = cores.sum { |core, asleep, awaiting_disk| mask[core.to_i] * (asleep.to_i + awaiting_disk.to_i) }
        [Clock.now, Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID), idle / TICKS_A_SECOND] if idle.positive?
      end
    end
  end
end
