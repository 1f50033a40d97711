# frozen_string_literal: true

require "test_helper"

# Targets that need no marks. The truths come from arithmetic, with wide margins.
class TargetsTest < GvlCozTest
  SHOP = File.join(FIXTURES, "shop.rb")

  def changes(code, *targets)
    in_own_process(<<~RUBY, "-r#{SHOP}")
      #{code}
      profile = profile_until_narrow(#{targets})
      #{targets}.map { |target| profile.predict(target).throughput.change }
    RUBY
  end

  def test_with_no_marks_at_all_it_names_the_method_to_fix
    script = "Array.new(8) { Thread.new { loop { Shop.new.serve } } }; sleep 0.2 while Thread.list.size > 9"
    result = gvl_coz("run", "-o", "shop.jsonl", "--latency", "Shop#serve", "--progress", "Shop#sevre",
                     "--until-settled", "--duration", "45", "--",
                     RbConfig.ruby, "-r#{SHOP}", "-e", script)
    profile = GvlCoz::Profile.load(File.join(folder, "shop.jsonl"))

    assert_match(/^If method:Shop#format_page ran in half the time, throughput at Shop#serve would rise/, result.err)
    assert_match(/^If no thread waited for the GVL.*upper bound/, result.err)
    assert_equal %w[method:Shop#format_page method:Shop#parse method:Shop#query],
                 profile.ranking.map(&:target).grep_v("gc").sort
    assert_equal "method:Shop#query", profile.ranking.max_by(&:share).target
    assert_includes codes(profile), "point_not_found"
  end

  def test_a_method_a_line_and_a_wait_that_are_the_same_sleep
    line = File.readlines(SHOP).index { |text| text.include?("sleep") } + 1
    targets = ["method:Shop#query", "line:fixtures/shop.rb:#{line}", "wait:fixtures/shop.rb:#{line}"]

    changes("workers(1) { Shop.new.query; sleep 0.001; GvlCoz.progress(:job) }", *targets).each do |change|
      assert_in_delta 0.65, change, 0.2
    end
  end

  def test_gc_that_is_nearly_all_of_the_time
    assert_in_delta 0.95, changes("workers(1) { GC.start; Thread.pass; GvlCoz.progress(:job) }", "gc").first, 0.45
  end

  def test_without_the_gvl_three_busy_threads_would_do_three_times_as_much
    assert_in_delta 2.0, changes("workers(3) { compute(2); Thread.pass; GvlCoz.progress(:job) }", "gvl").first, 0.9
  end

  def test_until_settled_ends_the_profile_and_says_so
    settled, text = in_own_process(<<~RUBY, "-r#{SHOP}")
      workers(2) { Shop.new.query; GvlCoz.region(:blink) { nil }; GvlCoz.progress(:job) }
      running = GvlCoz.start_profile(targets: %w[method:Shop#query region:blink], until_settled: true)
      wait_until(40) { !running.running? }
      [running.stop.settled?, running.stop.to_s]
    RUBY

    assert settled
    assert_includes text, "The ranking has settled."
  end

  def test_doctor_reports_each_check_and_a_verdict_that_matches_its_status
    result = gvl_coz("doctor")
    refused = gvl_coz("doctor", env: { "RUBY_MN_THREADS" => "1" })

    assert_equal %w[Ruby threads clock timers libunwind sampler experiment experiment],
                 result.out.scan(/^(?:ok|off|BAD) +(\w+)/).flatten
    assert_equal [!result.out.include?("BAD")] * 2, [result.status.success?, result.out.include?("can be trusted")]
    assert_match(/^BAD +threads.*M:N.*cannot be trusted/m, refused.out)
  end

  def test_end_to_end_makes_the_whole_run_the_unit
    script = "100.times { Shop.new.query }; print '.'"
    result = gvl_coz("run", "-o", "shop.jsonl", "--end-to-end", "--repeat", "11", "--", RbConfig.ruby, "-r#{SHOP}",
                     "-e", script)
    prediction = GvlCoz::Profile.load(File.join(folder, "shop.jsonl")).predictions.first

    assert_match(/\A(method:Shop#query|wait:.*shop.rb:\d+)\z/, prediction.target)
    assert_equal ["." * 11, "run"], [result.out, prediction.point]
    assert_in_delta 0.65, prediction.throughput.change, 0.3
    assert_equal 3, gvl_coz("run", "--end-to-end", "--", RbConfig.ruby, "-e", "exit 3").status.exitstatus
  end

  def test_under_yjit_a_hidden_line_falls_back_to_its_method
    script = write("hot.rb", "def hot\n  step = 0\n  step += 1 while step < 3000\nend\n")
    change, warnings = in_own_process(<<~RUBY, "--yjit", "--yjit-call-threshold=2", "-r#{script}")
      workers(1) { 100.times { hot }; Thread.pass; GvlCoz.progress(:job) }
      profile = profile_until_narrow(["line:hot.rb:3"], reach: 0.2)
      [profile.predictions.first.throughput.change, profile.warnings.map(&:code)]
    RUBY

    assert_in_delta 1.0, change, 0.5
    assert_includes warnings, "line_hidden"
  end

  def test_a_misspelt_method_gets_the_nearest_names
    assert_match(/never entered.*nearest names: method:Shop#render/, in_own_process(<<~RUBY, "-r#{SHOP}"))
      workers(1) { Shop.new.serve; GvlCoz.progress(:job) }
      GvlCoz.profile(targets: ["method:Shop#rendr"]) { sleep 1 }.warnings.first.message
    RUBY
  end

  def test_the_programs_own_traps_work_and_a_sampled_process_can_fork_compact_and_exec
    result = succeed(*ruby_command("-rgvl_coz", "-r#{WORK_FILE}"), "-e", <<~RUBY)
      include Work
      trapped = []
      %w[URG PROF].each { |name| trap(name) { trapped << name } }
      workers(1) { Thread.new { compute(0.5) }.join; GvlCoz.progress(:job) }
      workers(1) { Thread.new { loop { compute(0.2); Thread.pass } }.tap { Thread.pass }.kill }
      GvlCoz.start_profile
      sleep 0.5
      %w[URG PROF].each { |name| Process.kill(name, $$) }
      10.times { GC.compact; Process.wait(fork { compute(5) }); compute(20) }
      exec("echo", *trapped.sort)
    RUBY

    assert_equal "PROF URG\n", result.out
  end
end
