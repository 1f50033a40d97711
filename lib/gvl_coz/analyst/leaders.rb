# frozen_string_literal: true

require_relative "../analysis/dataset"
require_relative "../analysis/live_predictor"
require_relative "../analysis/standing"
require_relative "../formats/plain_data"
require_relative "../formats/profile/run"

module GvlCoz
  module Analyst
    # Whether a running profile's ranking has settled, and if so which targets lead it.
    class Leaders
      # So many go on to be measured at other speedups.
      COUNT = 3

      def initialize(facts)
        speedup = facts.fetch(:speedup)
        run = ProfileFile::Run.new({ "wall" => 0.0, "speedups" => [speedup] })
        facts.fetch(:records, []).each { |bytes| run.add(PlainData.load(bytes).merge("type" => "experiment")) }
        dataset = Analysis::Dataset.new([run], [])
        predictor = Analysis::LivePredictor.new(dataset)
        @estimates = facts.fetch(:targets).to_h do |target|
          [target, predictor.predict(target, speedup, dataset.points.first).throughput]
        end
      end

      def to_h
        helpful = @estimates.select { |_target, estimate| estimate.verdict == :helps }
        { settled: Analysis::Standing.new(@estimates.values).settled?,
          leaders: helpful.max_by(COUNT) { |_target, estimate| estimate.gain.to_f }.map(&:first) }
      end
    end
  end
end
