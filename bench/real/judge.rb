# frozen_string_literal: true

require_relative "trial"

module RealBench
  # Predicts each change from a trial's recordings, and puts that beside what the change really did.
  class Judge
    HOT = "method:Recommendations#score"
    TAKES = 1..Trial::RECORDING_ROUNDS.size
    WORDS = { "near" => "database at 0.5 ms", "hot" => "hot method halved", "heap" => "larger heap",
              "workers" => "second worker", "zones" => "N+1 in zones removed", "taxons" => "N+1 in taxons removed",
              "navigation" => "navigation cached" }.freeze

    NAVIGATION = "method:solidus_backend-4.8.0/app/views/spree/admin/shared/_navigation_solidus_admin.html.erb"

    # A cache takes nearly all of a partial's time away, and this is the most that can be asked.
    CACHED = { NAVIGATION => 0.9 }.freeze

    def initialize(pg_version, folder)
      @pg = pg_version
      @folder = folder
      @recordings = {}
    end

    # For each cell, one from each of the recordings of its load.
    def takes
      @takes ||= Trial::PAIRS.select { |part, _pairs| turns(part) }.flat_map do |part, pairs|
        pairs.map { |from, to| TAKES.map { |take| cell(part, from, to, take) } }
      end
    end

    # What the recommended count claims of the most throughput, and what it really gives.
    def recommendations
      return [] unless turns("web")

      Trial::RECORDED.product(TAKES.to_a).map do |from, take|
        sizing = recording("web-#{from}-#{take}").sizing
        claims = sizing.predictions.to_h { |each| [each.threads, each.throughput.change&.+(1)] }.compact
        { workload: workload("web", from), threads: sizing.recommended,
          claimed: claims[sizing.recommended]&./(claims.values.max), real: real_share(from, sizing.recommended) }
      end
    end

    # The profile's best two targets. Nobody can really halve a part of Rails, so replay stands for the truth.
    def live
      path = File.join(@folder, "live.jsonl")
      return [] unless File.exist?(path)

      profile = GvlCoz::Profile.load(path)
      profile.ranking.map(&:target).grep_v("gvl").first(2).map do |target|
        prediction = profile.predict(target, speedup: 0.5)
        replayed = recording("live").what_if(speedup: { target => 0.5 }).throughput
        truth = target == HOT && turns("web") ? turns("web").change("8", "8 hot") : replayed.to_h.values[1, 3]
        Bench::Cell.for("pg #{@pg}, live", target, truth, prediction.throughput, prediction.verdict.to_s)
      end
    end

    def own_share_of_waiting
      rows = GvlCoz::Profile.load(File.join(@folder, "live.jsonl")).blame
      rows.select { |row| row.holder_label.start_with?("gvl_coz") }.sum(&:seconds) / rows.sum(&:seconds)
    end

    private

    def recording(name) = @recordings[name] ||= GvlCoz::Recording.load(File.join(@folder, "#{name}.gvlrec"))
    def workload(part, from) = "pg #{@pg}, #{{ "fixed" => "p95", "jobs" => "Sidekiq" }.fetch(part, "Puma")} at #{from}"

    def turns(part)
      path = File.join(@folder, "#{part}.json")
      Bench::Turns.new(JSON.parse(File.read(path))) if File.exist?(path)
    end

    def cell(part, from, to, take)
      threads, change = to.split
      recorded = recording("#{part}-#{from}-#{take}")
      prediction = recorded.what_if(**(change ? what_if(change, recorded) : { threads: threads.to_i }))
      Bench::Cell.for(workload(part, from), WORDS.fetch(change, "#{threads} thread#{"s" unless threads == "1"}"),
                      turns(part).change(from, to), prediction[part == "fixed" ? :p95 : :throughput], prediction.reason)
    end

    def what_if(change, recorded)
      case change
      when "zones", "taxons" then { speedup: repeated_call(recorded, "spree/api/#{change}#index") }
      when "navigation" then { speedup: CACHED }
      when "near" then { speedup: { Solidus.query_wait => saving("sized-1", "sized-1-near", :blocked, :units) } }
      when "heap" then { speedup: { "gc" => saving("web-8", "sized-8-heap", :gc, :held) } }
      when "hot" then { speedup: { HOT => 0.5 } }
      else { processes: 2 }
      end
    end

    # The question is the report's own, so a repeat that it misses or misplaces fails the benchmark.
    def repeated_call(recorded, label)
      fix = recorded.fixes(label:).find { |one| one.kind == :repeated_call && one.prediction }
      (fix or raise "no repeated call was found for #{label}").prediction.speedups
    end

    # How much of a time the change takes away is the question that is put, so it is measured and not predicted.
    def saving(*names, part, whole)
      before, after = names.map do |name|
        rows = TAKES.map { |take| recording("#{name}-#{take}").measurements.units.first }
        time, all = [part, whole].map { |key| rows.sum { |row| row[key] } }
        time / (whole == :held ? all - time : all)
      end
      (1 - (after / before)).clamp(0.01, 0.99).round(2)
    end

    # A count that was not run lies between those that were.
    def real_share(from, threads)
      return unless threads

      rates = Trial::THREADS.to_h { |count| [count, count == from ? 1 : 1 + turns("web").change(from.to_s, count.to_s).first] }
      below = rates.keys.reverse.find { |count| count <= threads }
      above = rates.keys.find { |count| count >= threads } || below
      part = above == below ? 0 : (threads - below).fdiv(above - below)
      ((rates[below] * (1 - part)) + (rates[above] * part)) / rates.values.max
    end
  end
end
