# frozen_string_literal: true

require "test_helper"
require "support/made_up_recording"
require "gvl_coz/collecting/events"
require "gvl_coz/formats/recording/reader"

# A recording ties the name of each query to the stacks at which it released the GVL.
class QueryNamesTest < GvlCozTest
  QUERIES = GvlCoz.const_get(:Events)::Queries

  CHILDREN = <<~RUBY
    require "gvl_coz/collecting/events"
    QUERIES = GvlCoz.const_get(:Events)::Queries
    def query(name) = QUERIES.start(nil, nil, { name: }).then { sleep 0.001 }.then { QUERIES.finish(nil, nil, nil) }
    def prices = query("Price Load")
    def stock = query("Stock Count")
    20.times do |number|
      Process.wait(fork do
        GvlCoz.latency(:job) { %i[prices stock].rotate(number).each { send(_1) } }
        exit!(0)
      end)
    end
  RUBY

  def path = File.join(folder, "app.gvlrec")
  def workloads = GvlCoz.const_get(:RecordingFile)::Reader.new.tap { _1.read_file(path) }.workloads

  def query(name, payload: { name:, sql: "SELECT secret", binds: ["secret"] })
    QUERIES.start(nil, nil, payload)
    block_given? ? yield : sleep(0.0002)
  ensure
    QUERIES.finish(nil, nil, payload)
  end

  def names = workloads.first.query_names.values.sort
  def record(**, &) = GvlCoz.record(output: path, **, &)

  def test_a_stack_has_the_commonest_name_and_the_file_has_no_sql
    record { ["Rare Load", "Price Load", "Price Load", "Odd Load"].each { query(_1) } }

    assert_equal ["Price Load"], names
    refute_includes File.binread(path), "secret"
  end

  def test_a_query_has_its_name_again_after_one_inside_it
    record { query("Order Create") { query("TRANSACTION").then { sleep 0.0002 } }.then { sleep 0.0002 } }

    assert_equal ["Order Create", "TRANSACTION"], names
  end

  def test_cached_and_nameless_queries_and_odd_payloads_name_nothing
    payloads = [{ name: "Price Load", cached: true }, { name: nil }, { name: "" }, { name: BasicObject.new }, nil,
                Hash.new { raise "asked" }]
    record { query("Outer") { payloads.each { |payload| query(nil, payload:) } } }

    assert_empty names
    refute_includes File.binread(path), "Price Load"
  end

  def test_any_text_is_a_name
    record do
      query("Café Load".encode("UTF-16LE"))
      query(:symbol)
      query("\xFF#{"é" * 500}")
    end

    assert_equal ["Café Load", "\\xFF#{"é" * 99}", "symbol"], names
  end

  def test_a_query_that_never_finishes_ends_with_its_unit
    record do
      QUERIES.finish(nil, nil, {})
      GvlCoz.latency(:job) { QUERIES.start(nil, nil, { name: "Lost" }) }
      sleep 0.0002
      query("Price Load")
    end

    assert_equal ["Price Load"], names
  end

  def test_queries_past_the_limit_go_without_names_or_a_warning
    recording = record do
      NATIVE::NAME_LIMIT.times { |number| query("Model#{number} Load") { nil } }
      query("Model7 Load")
      query("Late Load")
    end

    assert_equal [["Model7 Load"], []], [names, codes(recording) & ["too_many_names"]]
  end

  def test_every_dump_of_a_flight_recorder_has_the_names
    running = GvlCoz.start_recording(keep: 5)
    query("Price Load")
    running.dump(File.join(folder, "first.gvlrec"))
    running.dump(path)

    assert_equal ["Price Load"], names
  ensure
    running&.stop
  end

  def test_children_that_number_their_names_differently_are_joined
    assert_predicate gvl_coz("record", "-o", path, "--", RbConfig.ruby, write("jobs.rb", CHILDREN)).status, :success?
    joined = workloads.find { |track| track.processes.size == 20 }
    callers = joined.query_names.transform_keys { |stack| joined.stacks.backtrace(stack).join[/#(prices|stock)/, 1] }

    assert_equal({ "prices" => "Price Load", "stock" => "Stock Count" }, callers)
  end

  def test_a_name_that_a_damaged_file_lacks_is_left_out
    made_up = MadeUpRecording.new.chain("a", "b").names("queries", "Price Load")
    [[1, 1], [1, 2], [1, 2], [2, 2**63], [2**40, 1]].each_with_index do |(stack, name), time|
      made_up.event(time, 1, :acquired).event(time, 1, :released, stack, 0, 0, 0, 0, name)
    end
    File.binwrite(path, made_up.to_s)

    assert_equal({ 1 => "Price Load" }, workloads.first.query_names)
  end
end
