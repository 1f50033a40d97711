# frozen_string_literal: true

require_relative "schedule"

module GvlCoz
  module Experiments
    # One experiment of a ProcessGroup, whose id is `crew`. Its window opens and closes at monotonic times.
    class ScheduledExperiment
      MOST_BYTES = 8192
      LAYOUT = "a16 a16 q q E E E a*"
      HEAD_BYTES = 72

      attr_reader :crew, :number, :round, :plan, :opens_at, :closes_at

      # Nil for one that was read while it was being written.
      def self.decode(bytes)
        checksum, size, rest = bytes.unpack("VVa*") #: untyped
        body = rest.byteslice(0, size.to_i)
        return unless body.bytesize >= HEAD_BYTES && checksum == Native.checksum(body)

        crew, kind, number, round, speedup, opens_at, closes_at, target = body.unpack(LAYOUT) #: untyped
        plan = Plan.new(kind.strip.to_sym, (Text.utf8(target) unless target.empty?), speedup)
        new(crew, number, round, plan, opens_at..closes_at)
      end

      def initialize(crew, number, round, plan, window)
        @crew = crew
        @number = number
        @round = round
        @plan = plan
        @opens_at = window.begin
        @closes_at = window.end
      end

      def encode
        body = [crew, plan.kind.to_s, number, round, plan.speedup, opens_at, closes_at, plan.target.to_s].pack(LAYOUT)
        [Native.checksum(body), body.bytesize, body].pack("VVa*")
      end
    end
  end
end
