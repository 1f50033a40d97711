# frozen_string_literal: true

require_relative "subjects"

module RailsBench
  # The CPU time that each tool adds to a request or job.
  #
  # The tools take turns in one warm process, on the same work, in a new order each round. Each turn is compared with
  # its round's turn with no tool. The shorter the turns, the less the machine drifts between them. So the tools that
  # do all their work in the request get short ones, and those that sample or work in the background get long ones.
  #
  # A collection falls into one turn, but all of the turns before it made the garbage. So GC time is taken out of each
  # turn, and shared among all by the objects that they allocated. `plain` is the figure without that.
  class Overhead
    SAMPLERS = %w[record stackprof vernier].freeze
    FEWEST_ROUNDS = 3

    # The seconds in a segment of `continuous`, and from one to the next.
    SEGMENT = 20.0
    EVERY = 300.0

    # `edges` is the CPU time of switching on and off, and of the units that are not counted after the switch.
    Turn = Struct.new(:units, :used, :edges, :seconds)

    def self.of(subject, scale)
      new(subject, scale).run
    ensure
      subject.daemon.stop
    end

    def initialize(subject, scale)
      @subject = subject
      @plan = subject.plan
      @scale = scale
      @tools = subject.tools & (ENV["TOOLS"]&.split(",") || subject.tools)
    end

    def run
      warm_up
      groups = { @plan.short => @tools - SAMPLERS, @plan.long => @tools & SAMPLERS }.reject { |_, tools| tools.empty? }
      @rounds = groups.flat_map { |units, tools| rounds(["off", *tools], units, @plan.seconds * @scale / groups.size) }
      rows = @tools.to_h { |tool| [tool, row(tool)] }
      rows["continuous"] = continuous(rows["measure"], rows["record"]) if rows["measure"] && rows["record"]
      rows["off"] = off if @subject.respond_to?(:added_while_off)
      rows
    end

    private

    # YJIT has to see every tool's code.
    def warm_up
      tools = ["off", *@tools] * 2
      tools.each { |tool| turn(tool, (@plan.warm_up * [@scale, 1].min / tools.size).ceil) }
    end

    def rounds(tools, units, seconds)
      deadline = Bench.now + seconds
      all = []
      while all.size < FEWEST_ROUNDS || Bench.now < deadline
        all << tools.shuffle.to_h { |tool| [tool, turn(tool, units)] }
      end
      all
    end

    def turn(tool, units)
      first = @subject.ask("read")
      @subject.ask("use #{tool}")
      settled = @subject.work((units / 4.0).ceil)
      began = Bench.now
      used = @subject.work(units) - settled
      seconds = Bench.now - began
      edges = @subject.ask("use off") - first - used
      Turn.new(units, used, edges, seconds)
    end

    def gc_for_an_object
      @gc_for_an_object ||= @rounds.flat_map(&:values).map(&:used).then { |all| all.sum(&:gc) / all.sum(&:objects) }
    end

    def smoothed(used) = used.cpu - used.gc + (used.objects * gc_for_an_object)
    def pairs(tool) = @rounds.select { |round| round.key?(tool) }.map { |round| round.values_at(tool, "off") }
    def offs = @rounds.map { |round| round["off"] }
    def cpu = offs.sum { |turn| turn.used.cpu } / offs.sum(&:units)

    # The change in the block's measure of a turn, and the ends of its 95% interval.
    def change(pairs) = Bench.change(pairs.map { |on, off| yield(on.used) / yield(off.used) })

    def row(tool)
      pairs = pairs(tool)
      { cpu:, rounds: pairs.size, added: change(pairs) { |used| smoothed(used) }, plain: change(pairs, &:cpu),
        objects: Bench.median(pairs.map { |on, off| (on.used - off.used).objects.fdiv(on.units) }),
        edges: Bench.mean(pairs.map { |on, off| smoothed(on.edges) - smoothed(off.edges) }) }
    end

    # Derived: `record` for a segment's share of the time and `measure` for the rest, with each segment's start and end.
    def continuous(measure, record)
      share = SEGMENT / EVERY
      busy = offs.sum { |turn| turn.used.cpu } / offs.sum(&:seconds)
      edges = record[:edges] / (EVERY * busy)
      { cpu:, added: measure[:added].zip(record[:added]).map { |low, high| low + (share * (high - low)) + edges } }
    end

    def off = { cpu:, added: Bench.change(@subject.added_while_off.map { |seconds| 1 + (seconds / cpu) }) }
  end
end
