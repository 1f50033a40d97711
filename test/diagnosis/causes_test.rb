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

  def hogged(**header)
    export = [[:run, 80, "Export#to_csv export.rb:7"], [:wait, 0.01, "Export#to_csv export.rb:8"]]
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

  # Ten threads share three places, and most of a unit is inside the pool.
  def test_a_pool_is_named_with_its_size_and_the_waits_of_those_that_it_starves
    recording = stored(:starving_pool)
    cause = recording.causes.first

    assert_equal [:pool, "ConnectionPool"], [cause.kind, cause.name]
    assert_match(/3 places for 10 threads/, cause.text)
    assert_in_delta 0.7, cause.share, 0.07
    assert_equal [gain_of(cause)] * 2, [gain(recording, pool: 10), gain(recording, pool: { cause.name => 10 })]
    assert_in_delta 1.0, gain(recording, pool: 6), 0.2
    assert_in_delta(-2 / 3.0, gain(recording, pool: 1), 0.05)
  end

  # Six threads each spend 2 ms under one lock in every 6, so the lock allows one unit in 2 ms.
  def test_a_lock_is_named_for_its_method_and_can_be_removed_by_name_or_by_line
    %i[mutex locked_by_hand].each do |name|
      recording = stored(name)
      cause = recording.causes.first

      assert_equal [:lock, "Programs::Bottlenecks##{name}"], [cause.kind, cause.name]
      assert_equal([gain_of(cause)] * 2, [cause.name, cause.where].map { gain(recording, unlock: _1) })
      assert_in_delta cause.share / (1 - cause.share), gain_of(cause), 0.2
    end
  end

  def test_the_command_takes_a_pool_with_or_without_its_name
    path = File.join(FIXTURES, "recordings/connection_pool.gvlrec.gz")
    asked = %w[4 ConnectionPool=4].map { |pool| json("whatif", "--pool", pool, path)["predictions"].first }

    assert_equal([4, { "ConnectionPool" => 4 }], asked.map { _1["pool"] })
    assert_in_delta 1.0, asked.map { _1.dig("throughput", "change") }.uniq.sum, 0.2
    assert_equal([2, 2], %w[many a=].map { command("whatif", "--pool", _1, path).status })
  end

  def test_a_name_that_the_recording_lacks_is_refused_with_those_that_it_has
    recording = stored(:starving_pool)

    assert_match(/no pool called Mailers. It has ConnectionPool at programs.rb:\d+/,
                 assert_raises(ArgumentError) { recording.what_if(pool: { "Mailers" => 4 }) }.message)
    assert_match(/shows no lock/, assert_raises(ArgumentError) { recording.what_if(unlock: "Metrics") }.message)
    assert_raises(ArgumentError) { recording.what_if(pool: 0) }
  end
end
