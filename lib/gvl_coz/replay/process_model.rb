# frozen_string_literal: true

require_relative "aims"
require_relative "expense"
require_relative "quota"
require_relative "resources"
require_relative "roles"
require_relative "../stacks/call_paths"
require_relative "../stacks/finished_tree"
require_relative "../stacks/target"
require_relative "../support/ruby_versions"

module GvlCoz
  module Replay
    # One recorded process, as the C core's model of it for one point.
    class ProcessModel
      # The numbers are those of offline/replay/model.h.
      TRAFFIC = [nil, :backlog, :clients, :arrivals].freeze
      OVERRIDES = { nil => 0, closed: 1, arrivals: 3 }.freeze
      IGNORED = -128
      SCHEDULER = /Scheduler#(?:kernel_sleep|io_wait|run_once!?)\z/

      # Ruby keeps a thread's priority within these.
      PRIORITIES = (-3..3)

      # The seconds that some targets take, the part of them spent outside Ruby, and the stack with the most.
      Cover = Struct.new(:all, :outside, :stack)

      attr_reader :track

      # `peers` are the other processes, if it is to stand for them all.
      def initialize(track, point, traffic, scope, peers = [])
        @track = track
        @scope = track.scope(scope)
        @model = Native::Model.build(
          track.timeline, { point: track.number_of("points", point), cores: track.fact("cores"), priorities:,
                            timeslice: track.fact("timeslice"), traffic: OVERRIDES.fetch(traffic),
                            calls: track.stacks.calls(0).unpack("l<*").pack("l*"),
                            roles: Roles.of(track.stacks.frames(0)), served: track.served?, has_fibers: fibers?,
                            throttled: Quota.throttled(track) >= Quota::THROTTLED,
                            peer_jobs: peers.map(&:job_times).join, peer_workers: peers.sum { |peer| peer[:workers] } }
        )
        @facts = @model.facts
      end

      def [](fact) = @facts.fetch(fact)
      def traffic = TRAFFIC[self[:traffic]]
      def methods_seen = @methods_seen ||= track.stacks.frames(0).size
      def job_times = @model.job_times
      def samples(label = nil) = [tree, @model.stack_times(label_number(label)).unpack("d*")]
      def expenses = @expenses ||= Expense.unpack(@model.expenses, track)
      def paths = @paths ||= CallPaths.new(tree, tree.scope)
      def resources = @resources ||= Resources.new(self)
      def stacks? = !tree.times.empty?

      def regions
        @regions ||= @model.region_times.transform_keys do |region|
          Target.for_region(track.name("regions", region).to_s)
        end
      end

      def names = track.names("regions").compact.map { |name| Target.for_region(name) } + tree.frames.method_targets

      def seen?(target)
        return tree.seen?(target) if Target.new(target).sampled?

        !Target.new(target).region? || regions.key?(target)
      end

      # The working threads' seconds in it. Their waits for the GVL are no other target's.
      def time_in(target)
        return regions.fetch(target, 0.0) if Target.new(target).region?
        return self[target == Target::GC ? :gc : :waited] unless Target.new(target).sampled?

        spent = tree.time_under(target)
        spent.active + spent.queued
      end

      def cover(targets, label = nil)
        Cover.new(*@model.time_saved(speedups: [1.0] * targets.size, aims: aims.pack(targets),
                                     label: label_number(label)))
      end

      def stand_in(target) = aims.stand_in(target)

      def query_name(stack) = track.query_names[stack]
      def service_name(stack) = query_name(stack) || paths.library_call(stack)

      # Those that told their size: that, whether it is Active Record's, and whether it follows the threads.
      def known_pools
        self[:resources].filter_map do |size, kind, _stack, follows|
          Resources::KNOWN_POOLS[kind]&.then { |name| [size, name == Resources::ACTIVE_RECORD, follows] }
        end
      end

      # The stack's innermost method, and where the user's code called it.
      def place(stack)
        frames = track.stacks.backtrace(stack)
        _, path, line = frames.find { |_name, file, _line| file && tree.scope.include?(file) }
        frames = frames.drop_while { |own, _file, _line| own&.start_with?("GvlCoz::") }
        name, file = frames.first
        innermost = name ? @scope.method_name(name, file) : "a wait with no stack"
        [innermost, *("at #{@scope.shorten(path)}:#{line}" if path)].join(" ")
      end

      # False if the replay got stuck. It stands for so many `processes`, with `load` times its own traffic.
      def replay?(outcome, change, processes: 1, load: 1, label: nil, **variant)
        @model.replay?(outcome, { threads: change.threads || self[:workers].clamp(1, Native::Model::MAX_WORKERS),
                                  processes:, cores: track.fact("cores"),
                                  timeslice: change.timeslice || track.fact("timeslice"),
                                  load: (change.load || 1.0) * load, no_gvl: change.speedups.key?(Target::GVL),
                                  speedups: change.speedups.values, aims: aims.pack(change.speedups.keys),
                                  sizes: change.resizes? ? resources.sizes(change) : [],
                                  isolated: label_number(change.isolate), label: label_number(label),
                                  spared: 0, all_cores: 0, more_sleep: 0, hastened: 0,
                                  jumps_queue: RubyVersions.jumps_queue?(track.fact("ruby")), **variant })
      end

      # A recording from 0.1.0 may show a fiber scheduler only by its methods.
      def thread_mode
        @scheduled = track.stacks.frames(0).any? { |name, _path| SCHEDULER.match?(name.to_s) } if @scheduled.nil?
        track.thread_mode || ("a fiber scheduler" if @scheduled)
      end

      def fibers? = thread_mode.to_s.include?("fiber")
      def add_recorded(outcome, label) = @model.recorded(outcome, label_number(label))

      private

      def tree = @tree ||= FinishedTree.read(@scope, track.stacks, @model.stack_times(nil))
      def aims = @aims ||= Aims.new(track, tree)
      def label_number(label) = label && track.number_of("labels", label)

      def priorities
        all = Array.new(track.timeline.threads.size, IGNORED)
        track.threads.each { |thread| all[thread.number] = thread.priority.clamp(PRIORITIES) }
        all.pack("c*")
      end
    end
  end
end
