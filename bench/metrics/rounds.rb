# frozen_string_literal: true

# Eight threads run units of so many labels, and wait for one another. A round follows each 500 requests' queue times.
require "json"
require "opentelemetry/sdk"
require "opentelemetry-metrics-sdk"
require "prometheus/client"
require "prometheus/client/data_stores/direct_file_store"
require "tmpdir"
require "gvl_coz/open_telemetry"
require "gvl_coz/integrations/prometheus_sink"

REQUESTS = 500
ROUNDS = 21
Timing = Struct.new(:point, :queued)
integrations = GvlCoz.const_get(:Integrations)
labels = Array.new(Integer(ARGV[1])) { |number| "controller#{number}#show" }

def cpu
  began = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
  yield
  Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) - began
end

def contend(labels)
  Array.new(8) { Thread.new { 200.times { GvlCoz.latency(:request, label: labels.sample) { Thread.pass } } } }
       .each(&:join)
end

Dir.mktmpdir do |folder|
  Prometheus::Client.config.data_store = Prometheus::Client::DataStores::DirectFileStore.new(dir: folder)
  OpenTelemetry.meter_provider = OpenTelemetry::SDK::Metrics::MeterProvider.new
  OpenTelemetry.meter_provider.add_metric_reader(OpenTelemetry::SDK::Metrics::Export::InMemoryMetricPullExporter.new)
  registry = Prometheus::Client.registry
  sink = ARGV[0] == "prometheus" ? integrations::PrometheusSink.new(registry) : integrations::OpenTelemetrySink.new
  metrics = integrations::ProcessMetrics.new(sink, 3600).tap(&:begin_rounds)
  timing = Timing.new("request", 0.004)
  GvlCoz.mode = :measure
  rounds = Array.new(ROUNDS) do
    contend(labels)
    objects = GC.stat(:total_allocated_objects)
    request = cpu { REQUESTS.times { metrics.call(timing) } }
    objects = GC.stat(:total_allocated_objects) - objects
    [request * 1e9 / REQUESTS, objects.fdiv(REQUESTS), cpu { metrics.send(:hand_over, false) } * 1000]
  end
  puts JSON.generate(%i[request objects round].zip(rounds.transpose.map { |all| all.sort[ROUNDS / 2] }).to_h)
end
