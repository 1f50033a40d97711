# frozen_string_literal: true

# `rake stress`. Each round runs a seeded script once without the gem, then over and over while the
# gem's modes switch. A crash, a hang, a stray word on standard error or another result fails it.
require "tmpdir"
require_relative "watched_process"

module Stress
  class Run
    PROGRAM = ["-I#{File.expand_path("../../lib", __dir__)}", File.join(__dir__, "program.rb")].freeze
    NEIGHBOUR = File.expand_path("../fixtures/neighbour/extconf.rb", __dir__)
    ROUND = 8.0
    PATIENCE = 90
    RESULT = /\A(\d+) (\d+ \d+ \d+) (.*)/
    EXPECTED_WARNING = /\Agvl_coz: Experiments cannot run with/
    # Not M:N threads, under which Ruby hangs or crashes by itself. RUBY_MN_THREADS=1 asks for them.
    SETTINGS = [{}, { "RUBY_YJIT_ENABLE" => "1" }, { "STRESS_AUTO_COMPACT" => "1" }, { "STRESS_RACTORS" => "1" },
                { "RUBY_YJIT_ENABLE" => "1", "STRESS_AUTO_COMPACT" => "1" }, {}, { "RUBY_YJIT_ENABLE" => "1" }].freeze

    # Another gem's extension, for the acts that handle their own faults.
    def self.with_neighbour
      Dir.mktmpdir("neighbour") do |folder|
        [[RbConfig.ruby, NEIGHBOUR], ["make"]].each { system(*_1, chdir: folder, out: File::NULL, exception: true) }
        ENV["STRESS_NEIGHBOUR"] = folder
        yield
      end
    end

    def initialize(seed, seconds)
      @seed = seed
      @deadline = now + seconds
      @totals = Hash.new(0)
    end

    def call
      (@seed..).each do |seed|
        break if now >= @deadline

        round(seed, SETTINGS[seed % SETTINGS.size])
      rescue RubysForkHang
        @totals["rounds left out for Ruby 3.4's own hang in fork"] += 1
      end
      puts "Ruby #{RUBY_VERSION}, seed #{@seed}: #{@totals.map { |name, count| "#{count} #{name}" }.join(", ")}"
      abort "No round was completed." unless @totals.key?("rounds")
      puts "No crash, no hang of the gem's, and every result equal to that without the gem."
    end

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    def round(seed, env)
      expected = []
      results(seed, env) { |index, _counts, result| expected[index] = result }
      counts = in_clean_folder(seed) { compare(expected, seed, env, (@deadline - now).clamp(1.0, ROUND), _1) }
      @totals.merge!({ "rounds" => 1, **counts }) { |_name, sum, more| sum + more }
    end

    def in_clean_folder(seed)
      Dir.mktmpdir("stress") do |folder|
        yield(folder).tap do
          pipes = Dir.glob("#{folder}/**/*", File::FNM_DOTMATCH).select { File.pipe?(_1) }
          abort "SEED=#{seed} on Ruby #{RUBY_VERSION}: named pipes were left: #{pipes.join(" ")}" if pipes.any?
        end
      end
    end

    def compare(expected, seed, env, *arguments)
      acts = 0
      last = [0, 0, 0]
      results(seed, env, *arguments) do |index, counts, result|
        raise Failure, "#{result}, but without the gem #{expected[index]}" unless result == expected[index]

        acts += 1
        last = counts
      end
      ["acts", "forks", "switches", "of them by GvlCoz.mode="].zip([acts, *last]).to_h
    end

    def results(seed, env, *arguments)
      stray = []
      process = WatchedProcess.new([*PROGRAM, seed.to_s, *arguments.map(&:to_s)], env: unbundled(env), patience:)
      process.each_line do |line|
        next stray << line unless (match = RESULT.match(line))

        yield match[1].to_i, match[2].split.map(&:to_i), match[3]
      end
      raise Failure, "it wrote to standard error" unless stray.all?(EXPECTED_WARNING)
    rescue Failure => e
      abort "#{stray.grep_v(EXPECTED_WARNING).join}\nSEED=#{seed} on Ruby #{RUBY_VERSION} #{env}, " \
            "#{arguments.empty? ? "without" : "with"} the gem: #{e.message}"
    end

    def patience = Float(ENV.fetch("PATIENCE", PATIENCE))

    # A smaller heap forks and compacts sooner.
    def unbundled(env) = { "RUBYOPT" => nil, "RUBYLIB" => nil, "BUNDLER_SETUP" => nil, **env }
  end
end

Stress::Run.with_neighbour { Stress::Run.new(Integer(ENV.fetch("SEED", 1)), Float(ENV.fetch("SECONDS", 60))).call }
