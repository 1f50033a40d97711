# frozen_string_literal: true

# The tuner against fixed thread counts, on real Puma and Sidekiq with PostgreSQL. ONLY=puma or ONLY=sidekiq runs one.
require_relative "support"
require_relative "tuner/phase"
require_relative "tuner/server"

# The phases, the tables and the goals.
module TunerBench
  SERVERS = %w[puma sidekiq].freeze
  PHASES = [["waiting", "waiting", 0.002], ["computing", "computing", 0.002], ["waiting again", "waiting", 0.002],
            ["slow database", "waiting", 0.006]].freeze

  module_function

  def measure(stack, name)
    server = Server.new(stack, name)
    phases = PHASES.map { |details| Phase.new(*details).tap { |phase| phase.run(server) } }
    server.stop
    units = server.units
    { phases: phases.map { |phase| phase.results(units) }, log: server.log }
  end

  def cell(figures) = "#{figures[:rate].round}/s, #{%i[latency service].map { (figures[_1] * 1000).round }.join(", ")}"

  def show(name, phases)
    puts "#{name}: throughput, then the p95 in ms from sending or enqueuing, and from when a thread took the unit up",
         ""
    Bench.table(["work", "the tuner's counts", "tuned", *Phase::FIXED], phases.map do |phase|
      [phase[:name], phase[:counts].join(" "), cell(phase[:tuned]), *Phase::FIXED.map { cell(phase[:fixed][_1]) }]
    end)
  end

  def phase_goals(name, phase)
    count, best = phase[:fixed].max_by { |_count, figures| figures[:rate] }
    rate, latency = %i[rate latency].map { |figure| phase[:tuned][figure] / best[figure] }
    title = "#{name}, #{phase[:name]}"
    [{ goal: "#{title}: 95% of the best count's throughput", measured: "#{(rate * 100).round}% of #{count} threads'",
       met: rate >= 0.95 },
     { goal: "#{title}: within 15% of its p95, from sending", measured: format("%+d%%", ((latency - 1) * 100).round),
       met: latency <= 1.15 },
     { goal: "#{title}: no step in the last #{Phase::STEADY} s", measured: phase[:late_steps],
       met: phase[:late_steps].zero? }]
  end

  # The geometric mean over the phases, with the tuner's time in following each shift, against each fixed count.
  def whole_goal(title, phases, &score)
    ratios = Phase::FIXED.to_h do |count|
      logs = phases.map { |phase| Math.log(score.call(phase[:whole]) / score.call(phase[:fixed][count])) }
      [count, Math.exp(Bench.mean(logs))]
    end
    count, ratio = ratios.min_by(&:last)
    { goal: title, measured: "#{(ratio * 100).round}% of #{count} threads'", met: ratio > 1 }
  end

  def goals(name, phases)
    title = "#{name}, whole run: better than any fixed count"
    [*phases.flat_map { |phase| phase_goals(name, phase) },
     whole_goal("#{title} in throughput", phases) { |figures| figures[:rate] },
     whole_goal("#{title} in throughput over p95 in a thread", phases) { |figures| figures[:rate] / figures[:service] }]
  end
end

names = ENV.fetch("ONLY", nil)&.split(",") || TunerBench::SERVERS
abort "ONLY must be puma or sidekiq" unless (names - TunerBench::SERVERS).empty?
results = Shop::Stack.open { |stack| names.to_h { |name| [name, TunerBench.measure(stack, name)] } }
results.each { |name, result| TunerBench.show(name, result[:phases]) }
Bench.goals(results.flat_map { |name, result| TunerBench.goals(name, result[:phases]) })
Bench.save("tuner", results)
