# frozen_string_literal: true

require_relative "../planning/planner"
require_relative "../reports/plan_text"
require_relative "../values/rows"

module GvlCoz
  # The cheapest hosts, processes and threads that meet a rate and a p95, and the next best.
  class Plan
    # Seconds, with their 95% interval.
    Latency = Struct.new(:value, :low, :high)

    # `processes` and `memory` are for one host, `threads` for one process, and the rest for all the hosts.
    # `configuration` has the lines for each file.
    Option = Struct.new(:hosts, :processes, :threads, :p95, :capacity, :utilisation, :connections, :memory, :cost,
                        :configuration, keyword_init: true)

    # As in the JSON.
    class Option
      def to_h = { **super, p95: p95.to_h }
    end

    # So many set-ups get a curve.
    CURVES = 3
    private_constant :CURVES

    # `best` is nil when nothing meets the goal, and the first warning then says why.
    attr_reader :best, :options, :warnings, :assumptions

    def initialize(planner, warnings, other_points: [])
      @planner = planner
      @best, *@options = planner.set_ups.map do |set_up|
        planner.figures(set_up).then { |figures| Option.new(**figures, p95: Latency.new(*figures.fetch(:p95).values)) }
      end
      own = planner.warnings + (other_points.any? ? [more_points(other_points)] : [])
      @warnings = own.map { |code, message| ReportWarning.new(code, message) } + warnings
      @assumptions = planner.assumptions
    end

    def point = @planner.fleet.point

    # For the best few: the p95 at rates from almost none to almost all that each can do.
    def curves
      @curves ||= @planner.set_ups.first(CURVES).map { |set_up| { **set_up.to_h, p95: @planner.curve(set_up) } }
    end

    def to_h
      { format: "gvl_coz.plan", version: 1, point:, label: @planner.label, goal: @planner.goal.to_h, best: best&.to_h,
        options: options.map(&:to_h), assumptions:, warnings: warnings.map(&:to_h) }
    end

    # For gvl_coz's own commands, which know more about the files.
    def noting(more) = tap { @warnings += more }

    def to_s = Reports::PlanText.new(to_h).to_s
    def inspect = "#<#{self.class} #{Reports::PlanText.new(to_h).answer}>"

    private

    def more_points(others)
      ["more_points", "This is for #{point}, the busiest point. For #{others.first(3).join(" or ")}, use --point."]
    end
  end
end
