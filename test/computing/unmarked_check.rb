# frozen_string_literal: true

require "test_helper"

# Targets that no mark names, in threads that keep a core busy. The truths come from arithmetic, with wide margins.
class UnmarkedCheck < GvlCozTest
  def change(target, code)
    in_own_process(<<~RUBY)
      #{code}
      profile_until_narrow(["#{target}"], reach: 0.12).predict("#{target}").throughput.change
    RUBY
  end

  def test_with_no_marks_at_all_it_names_the_method_to_fix
    script = "8.times { Thread.new { loop { SteadyShop.new.serve } } }; #{await_profile("shop.jsonl")}"
    result = gvl_coz("run", "-o", "shop.jsonl", "--latency", "SteadyShop#serve", "--progress", "SteadyShop#sevre",
                     "--until-settled", "--duration", "100", "--",
                     RbConfig.ruby, "-r#{FIXTURES}/steady_shop", "-e", script)
    profile = GvlCoz::Profile.load(File.join(folder, "shop.jsonl"))

    assert_match(/^If method:SteadyShop#format_page ran in half the time, throughput at SteadyShop#serve would rise/,
                 result.err)
    assert_match(/^If no thread waited for the GVL.*upper bound/, result.err)
    assert_equal %w[method:SteadyShop#format_page method:SteadyShop#parse method:SteadyShop#query],
                 profile.ranking.map(&:target).grep_v("gc").sort
    assert_equal "method:SteadyShop#query", profile.ranking.max_by(&:share).target
    assert_includes codes(profile), "point_not_found"
  end

  def test_gc_that_is_nearly_all_of_the_time
    assert_in_delta 0.95, change("gc", <<~RUBY), 0.45
      workers(1) { repeat_for(0.004) { GC.start(full_mark: false) }; Thread.pass; GvlCoz.progress(:job) }
    RUBY
  end

  def test_without_the_gvl_three_busy_threads_would_do_three_times_as_much
    assert_in_delta 2.0, change("gvl", "workers(3) { spin_for(0.002); Thread.pass; GvlCoz.progress(:job) }"), 0.9
  end

  def test_under_yjit_a_hidden_line_falls_back_to_its_method
    script = write("hot.rb", "def hot\n  step = 0\n  step += 1 while step < 3000\nend\n")
    change, warnings = in_own_process(<<~RUBY, "--yjit", "--yjit-call-threshold=2", "-r#{script}")
      workers(1) { repeat_for(0.003) { hot }; Thread.pass; GvlCoz.progress(:job) }
      profile = profile_until_narrow(["line:hot.rb:3"], reach: 0.12)
      [profile.predictions.first.throughput.change, profile.warnings.map(&:code)]
    RUBY

    assert_in_delta 1.0, change, 0.5
    assert_includes warnings, "line_hidden"
  end
end
