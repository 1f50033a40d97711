# frozen_string_literal: true

require_relative "console"
require_relative "time_option"
require_relative "../replay/change"
require_relative "../stacks/target"

module GvlCoz
  module CLI
    # The options that say what a what-if changes.
    class ChangeOptions
      def initialize
        @targets = []
        @speedups = []
        @change = {}
      end

      def add_to(parser)
        parser.on("--target T", "Make this faster") { |text| @targets << text }
        parser.on("--speedup PERCENT", "By this much: 0 to 90, or 99 for calls: (default: 50)") { @speedups << _1 }
        add_settings(parser)
        add_queues(parser)
      end

      # As the keywords of Recording#what_if, checked.
      def to_h
        raise UsageError, "--speedup needs a --target" if @speedups.size > @targets.size
        unless [0, 1, @targets.size].include?(@speedups.size)
          raise UsageError, "give one --speedup for all targets, or one for each"
        end

        speedup = @targets.each_with_index.to_h { |target, index| [target, speedup_for(target, index)] }
        @change.merge(speedup.empty? ? {} : { speedup: }).tap { |change| Replay::Change.new(**change) }
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      private

      def add_settings(parser)
        parser.on("--threads N", Integer, "Workers in each process") { |count| @change[:threads] = count }
        parser.on("--processes N", Integer, "Processes that share the work") { |count| @change[:processes] = count }
        parser.on("--cores N", Integer, "Cores for them all (default: as recorded)") { |count| @change[:cores] = count }
        TimeOption.on(parser, "--timeslice MS", "Ruby's timeslice, 10 or more",
                      within: Replay::Change::TIMESLICES) { |time| @change[:timeslice] = time }
        parser.on("--load FACTOR", Float, "Multiply the traffic by this") { |factor| @change[:load] = factor }
      end

      def add_queues(parser)
        parser.on("--isolate LABEL", "Move these units to a process of their own") { |label| @change[:isolate] = label }
        parser.on("--pool SIZE", "A pool has this size; NAME=SIZE if there are several") { |text| add_pool(text) }
        parser.on("--unlock NAME", "Nobody waits for this lock") do |name|
          @change[:unlock] = @change[:unlock] ? [*@change[:unlock], name] : name
        end
      end

      def speedup_for(target, index)
        text = @speedups[index] || @speedups.first or return Target::USUAL_SPEEDUP
        CLI.speedup(text, Target.new(target).calls? ? (Replay::Change::MOST_CALLS_DROPPED * 100).round : MOST_PERCENT)
      end

      def add_pool(text)
        name, _, size = text.rpartition("=")
        raise UsageError, "--pool takes SIZE or NAME=SIZE, not #{text}" unless size.match?(/\A\d+\z/)

        earlier = @change[:pool]
        named = !name.empty? && earlier.is_a?(Hash)
        raise UsageError, "with several of --pool, give each as NAME=SIZE" if earlier && !named

        @change[:pool] = name.empty? ? size.to_i : earlier.to_h.merge(name => size.to_i)
      end
    end
  end
end
