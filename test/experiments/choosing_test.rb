# frozen_string_literal: true

require "test_helper"

# What a profile decides for itself: which targets to try, and when to stop.
# Lane: sleeping
class ChoosingTest < GvlCozTest
  SHOP = File.join(FIXTURES, "shop.rb")

  def test_until_settled_ends_the_profile_and_says_so
    settled, text = in_own_process(<<~RUBY, "-r#{SHOP}")
      workers(4) { 2.times { Shop.new.query }; GvlCoz.region(:blink) { nil }; GvlCoz.progress(:job) }
      running = GvlCoz.start_profile(targets: %w[method:Shop#query region:blink], until_settled: true)
      wait_until(50) { !running.running? }
      [running.stop.settled?, running.stop.to_s]
    RUBY

    assert settled
    assert_includes text, "The ranking has settled."
  end

  def test_a_replay_chooses_the_finalists_and_gives_way_to_the_programs_own_recording
    first, replayed, own = in_own_process(<<~'RUBY')
      (1..12).each { |n| eval("def step#{n} = sleep(#{n == 7 ? 0.01 : 0.001})", binding, "app.rb", n) }
      workers(6) { (1..12).each { |n| send("step#{n}") }.then { GvlCoz.progress(:job) } }
      screened = -> { File.read("out.jsonl").include?('"round":2') }
      profile = GvlCoz.profile(replay: true, output: "out.jsonl") { sleep 0.1 until screened.call }
      own = nil
      GvlCoz.profile(replay: true) { sleep 0.1; own = GvlCoz.record { sleep 0.2 }.points }
      [File.readlines("out.jsonl").grep(/"round":1,"kind":"target"/).map { JSON.parse(_1)["target"] },
       profile.replayed_predictions.reject { _1.target == "gvl" }.max_by { _1.throughput.change }.target, own]
    RUBY

    assert_includes first, "method:Object#step7"
    assert_equal ["method:Object#step7", ["job"]], [replayed, own]
  end
end
