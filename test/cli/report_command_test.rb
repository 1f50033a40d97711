# frozen_string_literal: true

require "test_helper"
require "support/made_up_profile"

class ReportCommandTest < GvlCozTest
  def setup
    write("app.jsonl", MadeUpProfile.new({ "region:db" => 0.0, "region:render" => 0.25 }).to_s)
  end

  def test_the_answer_comes_first_then_the_ranking_then_the_threads
    text = gvl_coz("report", "app.jsonl").out

    assert_match(/^If region:render ran in half the time, throughput at job would rise by 2\d% \(2\d to 2\d\)\.$/,
                 text)
    assert_match(/region:db takes 25% of the time, but .* gain nothing/, text)
    assert_match(
      /^  region:render +25% +50% +\+2\d%.*helps\n  region:db .*no effect\n\nThreads.*\n.*\n  worker +9.0 s/, text
    )
  end

  def test_the_json_report_has_the_documented_keys
    report = JSON.parse(gvl_coz("report", "--json", "--by", "p95", "app.jsonl").out)
    prediction = report["predictions"].last

    assert_equal %w[format version predictions ranking threads blame long_holds allocations settled library_methods
                    warnings answers label_predictions processes units wait_histogram hold_histogram causes fixes
                    recommendations], report.keys
    assert_equal ["region:render", 0.5, "job", "live", "helps"], prediction.values.first(5)
    assert_equal %w[baseline change low high verdict], prediction.dig("latency", "p99").keys
    assert_equal({ "target" => "region:render", "point" => "job", "by" => "p95", "share" => 0.25,
                   "gain" => -prediction.dig("latency", "p95", "change") }, report["ranking"].first)
    assert_equal ["web-1", 7, 1, "worker", 9.0, 2.0, 1.5, 5.5], report["threads"].first.values.first(8)
  end

  def test_bad_input_and_bad_usage_have_their_own_exit_statuses
    write("empty.jsonl", "")
    { %w[report missing.jsonl] => [1, /missing.jsonl: No such file/], %w[report empty.jsonl] => [1, /is empty/],
      %w[report] => [2, /needs a profile/], %w[report --by p42 app.jsonl] => [2, /p95/],
      %w[report --xml] => [2, /--xml/], %w[report --html app.jsonl app.jsonl] => [1, /would overwrite/],
      %w[diff app.jsonl] => [2, /two files/],
      %w[export --format coz --to 1 -o a.coz app.jsonl] => [2, /not for --format coz/],
      %w[] => [2, /no command/], %w[fly] => [2, /unknown command fly/], %w[run] => [2, /needs a command/],
      %w[run --speedup 0.5 -- true] => [2, /write --speedup 50/], %w[run --speedup 95 -- true] => [2, /0 to 90/],
      %w[run --target db -- true] => [2, /region:NAME/], %w[run --duration soon -- true] => [2, /--duration soon/],
      %w[run -o no/where.jsonl -- true] => [1, /cannot write/] }.each do |arguments, (status, message)|
      result = gvl_coz(*arguments)

      assert_equal [status, "", 1], [result.status.exitstatus, result.out, result.err.lines.size], result
      assert_match message, result.err
    end
  end
end
