# frozen_string_literal: true

require "test_helper"
require "support/made_up_app"
require "support/replaying"
require "support/reporting"

# Each kind of cause, in a recording whose truth follows from its script.
class CausesTest < GvlCozTest
  include Replaying
  include Reporting

  RENDER = ["App#run app.rb:3", "App#render app.rb:10"].freeze
  QUERY = ["App#run app.rb:4", "Driver#query"].freeze

  def app(threads, *steps, **header) = MadeUpApp.new(**header).threads(threads, { nil => steps })
  def recording(made_up) = GvlCoz::Recording.load(write("app.gvlrec", made_up.to_s))
  def causes(made_up) = recording(made_up).causes(point: "request")
  def gain_of(cause) = cause.prediction.throughput.change

  def hogged(milliseconds = 80, **header)
    export = [[:run, milliseconds, "Export#to_csv export.rb:7"], [:wait, 0.01, "Export#to_csv export.rb:8"]]
    pages = app(3, [:run, 0.2, *RENDER], [:wait, 1, *QUERY], seconds: 12, **header)
    pages.threads(1, { "Export" => export }, point: "export")
  end

  def test_a_full_gvl_is_cured_by_a_second_process
    cause, *others = causes(app(6, [:run, 4, *RENDER], [:wait, 4, *QUERY]))

    assert_equal [:gvl_full, "app.rb:10", "App#render", []], [cause.kind, cause.where, cause.name, others]
    assert_in_delta 20 / 24.0, cause.share, 0.03
    assert_in_delta 1.0, gain_of(cause), 0.05
    assert_match(/Run 2 processes.*WEB_CONCURRENCY=2/, cause.cure)
  end

  def test_threads_that_mostly_wait_are_too_few
    cause, service = causes(app(2, [:run, 1, *RENDER], [:wait, 19, *QUERY]))

    assert_equal [:too_few_threads, :service, "app.rb:4", "Driver#query"],
                 [cause.kind, service.kind, service.where, service.name]
    assert_match(/RAILS_MAX_THREADS=#{cause.prediction.threads}\b/, cause.cure)
    assert_in_delta 9, gain_of(cause), 1.0
    assert_in_delta 0.9, gain_of(service), 0.05
  end

  def test_the_setting_is_the_recorded_servers_own
    cause, = causes(app(2, [:run, 1, *RENDER],
                        [:wait, 19, "SolidQueue::Pool#post /gems/solid_queue-1.0/p.rb:1", *QUERY]))

    assert_match(%r{`threads: \d+` in config/queue.yml}, cause.cure)
  end

  def test_a_hog_is_named_and_more_threads_are_not_advised
    cause, = causes(hogged)
    report = json("whatif", "--point", "request", File.join(folder, "app.gvlrec"))

    assert_equal [:hog, "Export#to_csv", "export.rb:7", 0.01],
                 [cause.kind, cause.name, cause.where, cause.prediction.timeslice]
    assert_operator cause.share, :>, 0.9
    assert_equal %w[isolate timeslice], report["recommendations"].map { _1["kind"] }.first(2)
    refute_includes report["recommendations"].map { _1["kind"] }, "threads"
  end

  def test_a_ruby_whose_timeslice_cannot_be_set_gets_isolation_first
    assert_match(/\AIsolate Export/, causes(hogged(ruby: "3.3.6")).first.cure)
  end

  def test_units_that_all_hold_for_long_fill_the_gvl_and_are_no_hogs
    assert_equal [:gvl_full], causes(app(3, [:run, 80, *RENDER], [:wait, 1, *QUERY])).map(&:kind)
  end

  def test_what_a_holder_does_besides_running_is_charged_with_the_waits_behind_it
    { gc: :gc, asleep: :holder_asleep, coreless: :cpu_starved }.each do |step, kind|
      cause, = causes(app(4, [:run, 1, *RENDER], [step, 3, *RENDER], [:wait, 1, *QUERY]))

      assert_equal kind, cause.kind
      assert_in_delta 0.72, cause.share, 0.06
    end
  end

  def test_stalls_do_not_hide_longer_waits_while_the_gvl_has_room
    kinds = causes(app(1, [:run, 1, *RENDER], [:coreless, 2, *RENDER], [:wait, 7, *QUERY])).map(&:kind)

    assert_equal %i[too_few_threads service cpu_starved], kinds
  end

  def test_a_cause_is_measured_where_replay_refuses
    few = recording(app(2, [:run, 40, *RENDER], [:wait, 4, *QUERY], seconds: 1))

    assert_match(/Too few units/, few.what_if(threads: 1).reason)
    assert_equal([[:gvl_full, "app.rb:10", nil]], few.causes.map { [_1.kind, _1.where, _1.prediction] })
  end

  def test_a_sleep_between_units_is_no_cause_and_calls_for_no_threads
    report = json("whatif", File.join(FIXTURES, "recordings/paced.gvlrec.gz"))

    assert_empty report["causes"].map { _1["kind"] } & %w[too_few_threads service]
    refute_includes report["recommendations"].map { _1["kind"] }, "threads"
  end

  def test_threads_are_too_few_when_they_fall_behind_the_arrivals_or_wait_for_threads_of_their_own
    assert_equal(%i[too_few_threads] * 2, %i[overloaded fan_out].map { stored(_1).causes.first.kind })
    refute_match(/No target would/, output("whatif", "--all", File.join(FIXTURES, "recordings/overloaded.gvlrec.gz")))
  end

  def test_a_hog_that_no_timeslice_can_stop_is_not_offered_a_shorter_one
    cause, = causes(hogged(400))

    assert_match(/for longer than a timeslice/, cause.text)
    assert_match(/\AIsolate Export(?!.*timeslice)/, cause.cure)
  end
end
