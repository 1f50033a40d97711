# frozen_string_literal: true

require "test_helper"
require "yaml"

# The shipped alert rules, as promtool judges them on made-up series.
class AlertsCheck < GvlCozTest
  RULES = File.join(ROOT, "monitoring/alerts.yml")
  MINUTES = 20

  # What each series gains in a second, on one instance with two processes.
  HEALTHY = { "process_measured_seconds_total" => 2, "process_held_seconds_total" => 1,
              "process_waited_seconds_total" => 0.8, 'wait_caused_seconds_total label="list"' => 0.6,
              'wait_caused_seconds_total label="export"' => 0.1, 'wait_caused_seconds_total label="(gc)"' => 0.1,
              'waited_seconds_count label="list"' => 99, 'waited_seconds_count label="export"' => 1,
              'queued_seconds_bucket point="request",le="0.5"' => 98,
              'queued_seconds_bucket point="request",le="1"' => 100,
              'queued_seconds_bucket point="request",le="+Inf"' => 100,
              'process_updated_timestamp_seconds pid="7"' => 1 }.freeze
  QUIET = { "process_waited_seconds_total" => 0.1 }.freeze
  HOG = { 'wait_caused_seconds_total label="export"' => 2 }.freeze
  COLLECTING = { 'wait_caused_seconds_total label="(gc)"' => 2 }.freeze

  # What differs from a healthy app, and the labels of the one alert that must then fire.
  CASES = {
    "healthy, with most waits caused by the commonest endpoint" => [{}],
    "full" => [{ "process_held_seconds_total" => 1.9, "process_waited_seconds_total" => 5 },
               'alertname="GvlFull",instance="web:1"'],
    "one busy thread, which nobody waits for" => [{ "process_held_seconds_total" => 2, **QUIET }],
    "threads queue, but the GVL has room" => [{ "process_waited_seconds_total" => 5 }],
    "a rare endpoint causes the waits" => [HOG, 'alertname="GvlHog",label="export"'],
    "a thread that serves no units causes them" => [{ 'wait_caused_seconds_total label="poller"' => 2 },
                                                    'alertname="GvlHog",label="poller"'],
    "a rare endpoint causes the few waits that there are" => [HOG.merge(QUIET)],
    "GC causes the waits" => [COLLECTING, 'alertname="GvlWaitsForGc"'],
    "GC causes the few waits that there are" => [COLLECTING.merge(QUIET)],
    "requests queue" => [{ 'queued_seconds_bucket point="request",le="0.5"' => 50 }, 'alertname="GvlRequestsQueue"'],
    "jobs queue" => [{ 'queued_seconds_bucket point="job",le="0.5"' => 0,
                       'queued_seconds_bucket point="job",le="1"' => 900,
                       'queued_seconds_bucket point="job",le="+Inf"' => 900 }],
    "a process stalls" => [{ 'process_updated_timestamp_seconds pid="8"' => 0 },
                           'alertname="GvlProcessStalled",instance="web:1",pid="8"'],
    "the mode is off" => [HEALTHY.transform_values { 0 }.merge('process_updated_timestamp_seconds pid="7"' => nil)]
  }.freeze

  def series(rates)
    rates.compact.map do |key, rate|
      name, labels = key.split
      { "series" => "gvl_coz_#{name}{#{['job="shop",instance="web:1"', *labels].join(",")}}",
        "values" => "0+#{rate * 60}x#{MINUTES}" }
    end
  end

  def promtool_test(name, changes, alert = nil)
    labels = %(ALERTS{#{alert},job="shop",alertstate="firing",severity="warning"})
    firing = alert ? [{ "labels" => labels, "value" => 1 }] : []
    { "name" => name, "interval" => "1m", "input_series" => series(HEALTHY.merge(changes)),
      "promql_expr_test" => [{ "expr" => "ALERTS", "eval_time" => "#{MINUTES}m", "exp_samples" => firing }] }
  end

  def test_the_rules_are_valid_and_each_has_a_case
    names = YAML.load_file(RULES).dig("groups", 0, "rules").map { _1["alert"] }

    assert_includes succeed("promtool", "check", "rules", "--lint=all", RULES).out, "SUCCESS: #{names.size} rules"
    assert_equal names.sort, CASES.values.filter_map { _1[1]&.[](/\w+(?=")/) }.uniq.sort
  end

  def test_each_alert_fires_when_it_should_and_at_no_other_time
    tests = CASES.map { |name, details| promtool_test(name, *details) }
    path = write("cases.yml", YAML.dump({ "rule_files" => [RULES], "tests" => tests }))

    assert_includes succeed("promtool", "test", "rules", path).out, "SUCCESS"
  end
end
