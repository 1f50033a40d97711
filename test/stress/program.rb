# frozen_string_literal: true

# The stressed process: program.rb SEED, or program.rb SEED SECONDS FOLDER to run with the gem.
# It prints a line for each act: its place in the script, the forks and switches so far, and its result.
require_relative "acts"
require_relative "background"

module Stress
  class Program
    LENGTH = 80
    FORKING = (Forking.instance_methods + Costs.instance_methods + Belongings::IN_A_CHILD).freeze

    def initialize(seed, gem)
      @gem = gem
      @acts = Acts.new(gem)
      @forks = 0
      random = Random.new(seed)
      names = weights.flat_map { |name, weight| [name] * weight }
      @script = Array.new(LENGTH) { [names.sample(random:), random.rand(1000)] }
    end

    def run_once = @script.each_index { perform(_1) }

    # It ends with everything still running, as a program may.
    def run_for(seconds)
      deadline = now + seconds
      Background.start(@gem)
      @script.each_index.cycle { now < deadline ? perform(_1) : break }
    end

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    # Ruby itself hangs or crashes in children forked under M:N threads, on which Ractors run too.
    def weights
      return Acts::WEIGHTS.except(*FORKING, :compact).merge(ractors: 8) if ENV["STRESS_RACTORS"]

      ENV["RUBY_MN_THREADS"] ? Acts::WEIGHTS.except(*FORKING) : Acts::WEIGHTS.merge(dump_heap: 1)
    end

    def perform(index)
      name, number = @script[index]
      result = @acts.public_send(name, number)
      @forks += 1 if FORKING.include?(name)
      $stdout.syswrite("#{index} #{@forks} #{@gem.counts.join(" ")} #{name}(#{number}) = #{result.inspect}\n")
    end
  end
end

Warning[:experimental] = false
GC.auto_compact = true if ENV["STRESS_AUTO_COMPACT"]
seed, seconds, folder = ARGV
if seconds
  require_relative "switcher"
  Stress::Program.new(Integer(seed), Stress::Switcher.new(Integer(seed), folder)).run_for(Float(seconds))
else
  Stress::Program.new(Integer(seed), Stress::NoGem.new).run_once
end
