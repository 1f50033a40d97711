# frozen_string_literal: true

# Programs with no marks but a progress point, at least 30 candidates, and a decoy that has the
# largest share of time and gains nothing. Runs one, and prints what the profile made of it.
require "gvl_coz"
require_relative "../support"

# Defines methods that each do their own work, on lines of their own.
class Program
  MINOR = Array.new(30) { |number| "step#{number}" }.freeze

  # rubocop:disable-next Style/DocumentDynamicEvalDefinition, Style/EvalWithLocation
  def self.define(name, body)
    @line = @line.to_i + 1
    class_eval("def #{name} = (#{body})", "#{self.name.downcase}.rb", @line)
  end

  def self.computes(name, steps) = define(name, "left = (rand(0.5..1.5) * #{steps}).to_i; left -= 1 while left > 0")
  def self.waits(name, milliseconds) = define(name, "sleep(rand(0.5..1.5) * #{milliseconds / 1000.0})")

  def threads(count, &) = count.times { Thread.new { loop(&) } }
end

# I/O behind a full GVL.
class Saturated < Program
  BEST = "render"
  USELESS = %w[query].freeze

  MINOR.each { |name| computes(name, 4000) }
  computes :render, 50_000
  waits :query, 8

  def start
    threads(8) do
      [*MINOR, :query, :render].each { |name| send(name) }
      GvlCoz.progress(:unit)
    end
  end
end

# The wrong stage of a pipeline, beside a background thread.
class Pipeline < Program
  BEST = "store"
  USELESS = ["fetch", "poll", *MINOR].freeze

  MINOR.each { |name| waits(name, 0.3) }
  waits :fetch, 12
  waits :store, 4
  waits :poll, 20

  def start
    queue = Thread::SizedQueue.new(4)
    threads(1) { poll }
    threads(12) { queue << [*MINOR, :fetch].each { |name| send(name) } }
    threads(1) { queue.pop && store && GvlCoz.progress(:unit) }
  end
end

program = Object.const_get(ARGV.fetch(0))
program.new.start
profile = GvlCoz.profile(replay: true) { sleep Float(ARGV.fetch(1)) }
warn profile if ENV["VERBOSE"]
best, *useless = [program::BEST, *program::USELESS].map { |name| "method:#{program}##{name}" }
verdicts = (useless & profile.targets).map { |target| profile.predict(target).verdict }
puts JSON.generate(first: profile.ranking.first&.target == best, screened: profile.screened, useless: verdicts.size,
                   false_gains: verdicts.count(:helps))
