# frozen_string_literal: true

# What the metrics of a whole process cost: on the request path, and in each round of their thread.
require_relative "support"
require_relative "../examples/shop/script/bundles"

INTERVAL = 5

Bench.build
runs = %w[prometheus open_telemetry].product([20, 200]).map do |library, labels|
  command = ["bundle", "exec", "ruby", File.join(__dir__, "metrics/rounds.rb"), library, labels.to_s]
  measured = JSON.parse(IO.popen(Shop::Bundles.environment(:newest), command, &:read), symbolize_names: true)
  { library:, labels:, **measured, core: 100 * measured[:round] / 1000 / INTERVAL }
end

Bench.table(["library", "labels", "each request, ns", "objects for each", "a round, ms of CPU", "% of a core"],
            runs.map { |run| run.values.map { _1.is_a?(Float) ? _1.round(2) : _1 } })
Bench.save("metrics", runs:)
