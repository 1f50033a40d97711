# frozen_string_literal: true

require "test_helper"
require "support/made_up_app"
require "support/replaying"
require "support/reporting"

# The changes to code that are found in a made-up Rails app.
class FixesTest < GvlCozTest
  include Replaying
  include Reporting

  GEMS = "/gems/rails-8.0.0/lib"
  DISPATCH = ["Auth#call app/auth.rb:5", "ActionController::BasicImplicitRender#send_action #{GEMS}/a.rb:8"].freeze
  PAGE = [*DISPATCH, "ProductsController#index app/products_controller.rb:4",
          "ActionView::TemplateRenderer#render #{GEMS}/t.rb:9",
          "#<Class>#_index__1_2 app/views/index.html.erb:2"].freeze
  ROW = [*PAGE, "Array#each", "#<Class>#_row__1_2 app/views/_row.html.erb:4", "Product#price app/product.rb:12"].freeze
  SIDEBAR = [*PAGE.first(4), "#<Class>#_index__1_2 app/views/index.html.erb:9",
             "#<Class>#_side__1_2 app/views/_side.html.erb:1"].freeze
  SHOW = [*DISPATCH, "OrdersController#show app/orders_controller.rb:7"].freeze
  QUERY = ["ActiveRecord::Relation#load #{GEMS}/r.rb:3", "PG::Connection#exec"].freeze

  def index(rows)
    sidebar = (1..4).map { |line| [:run, 2, *SIDEBAR[..-2], SIDEBAR.last.sub(/1\z/, line.to_s)] }
    [[:wait, 2, *PAGE.first(3), *QUERY], *([[:run, 0.5, *ROW, QUERY.first], [:wait, 0.5, *ROW, *QUERY]] * rows),
     *sidebar]
  end

  def show = [[:run, 10, *SHOW], [:wait, 3, *SHOW[..-2], SHOW.last.sub(":7", ":8"), *QUERY]]

  def shop(rows: 24, threads: 1, **header)
    made_up = MadeUpApp.new(**header).threads(threads, { "products#index" => index(rows), "orders#show" => show })
    GvlCoz::Recording.load(write("#{rows}.gvlrec", made_up.to_s))
  end

  def rate(recording) = recording.visits.values.first / recording.duration

  def test_a_repeated_call_is_placed_at_the_line_in_the_loop
    fix = shop.fixes(label: "products#index").first

    assert_equal [:repeated_call, "calls:app/views/_row.html.erb:4", "app/views/_row.html.erb:4", 24.0],
                 fix.to_h.values_at(:kind, :target, :where, :calls)
    assert_in_delta(-23 / 34.0, fix.prediction.latency.mean.change, 0.02)
  end

  # With the GVL full, a shorter wait gains nothing, and fewer calls gain the Ruby that goes with them.
  def test_fewer_calls_are_predicted_as_they_really_turn_out
    [1, 6].product([12, 1]).each do |threads, left|
      recording = shop(threads:)
      predicted = recording.what_if(speedup: { "calls:_row.html.erb:4" => 1 - (left / 24.0) }).throughput.change

      assert_in_delta (rate(shop(threads:, rows: left)) / rate(recording)) - 1, predicted, 0.03
    end
  end

  def test_fixes_are_places_to_edit_that_share_no_time
    targets = shop.fixes.group_by(&:label).transform_values { |fixes| fixes.map(&:target) }

    assert_equal ["calls:app/views/_row.html.erb:4", "method:app/views/_side.html.erb",
                  "wait:app/products_controller.rb:4"] & targets["products#index"], targets["products#index"]
    assert_operator targets["products#index"].size, :>=, 2
    assert_equal %w[line:app/orders_controller.rb:7 wait:app/orders_controller.rb:8], targets["orders#show"]
    assert_equal %w[calls:app/views/_row.html.erb:4 line:app/orders_controller.rb:7 method:app/views/_side.html.erb],
                 targets[nil]
  end

  def test_a_label_that_the_recording_lacks_is_refused
    error = assert_raises(ArgumentError) { shop(seconds: 1).fixes(label: "posts#show") }

    assert_match(/no label "posts#show"/, error.message)
  end

  def test_a_few_calls_or_one_preload_are_no_repeat
    preload = [:wait, 1, *SHOW, "ActiveRecord::Associations::Preloader#call #{GEMS}/p.rb:1", *QUERY]
    made_up = MadeUpApp.new.threads(1, { "few" => index(2), "preloads" => [[:run, 0.5, *SHOW], preload] * 15 })

    refute_includes GvlCoz::Recording.load(write("app.gvlrec", made_up.to_s)).fixes.map(&:kind), :repeated_call
  end

  def test_a_helper_that_others_share_is_not_blamed_for_one_callers_loop
    helper = ["Api#get api.rb:3", "Net::HTTP.get"]
    steps = [[:wait, 2, "Job#run job.rb:2", *helper],
             *([[:run, 2, "Job#run job.rb:3"],
                [:wait, 1, "Job#run job.rb:3", "Integer#times", "Job#run job.rb:4", *helper]] * 5)]
    fix = GvlCoz::Recording.load(write("app.gvlrec", MadeUpApp.new.threads(1, { nil => steps }).to_s)).fixes
                           .find { _1.kind == :repeated_call }

    assert_equal ["job.rb:4", "Net::HTTP.get", 5.0], [fix.where, fix.name, fix.calls]
  end

  def test_a_method_that_a_loop_calls_is_placed_at_the_line_of_the_loop
    call = [:wait, 1, "Job#run job.rb:2", "Cart#names cart.rb:5", "Array#map", "Item#name item.rb:8", *QUERY]
    made_up = MadeUpApp.new.threads(1, { nil => [[:run, 2, "Job#run job.rb:1"], *([call] * 9)] })

    assert_equal "cart.rb:5", GvlCoz::Recording.load(write("app.gvlrec", made_up.to_s)).fixes.first.where
  end

  def test_a_repeated_call_is_still_told_where_replay_refuses
    fixes = shop(seconds: 0.5).fixes(label: "products#index")

    assert_equal([[:repeated_call, nil]], fixes.map { [_1.kind, _1.prediction] })
  end

  def test_the_terminal_has_one_screen_and_all_has_the_rest
    shop(threads: 6)
    %w[whatif report].each do |name|
      screen, all = [[], ["--all"]].map { |flags| output(name, *flags, File.join(folder, "24.gvlrec")) }

      assert_operator screen.lines.size, :<=, 30
      assert_match(/\APoint request.*Limit: Ruby code fills the GVL.*Cure: .*_row.html.erb:4 makes 24 calls.*--all/m,
                   screen)
      assert_empty screen.lines[..-2] - all.lines
      assert_match(/target in half the time/, all)
    end
  end

  def test_only_calls_may_be_cut_by_more_than_nine_tenths_and_only_in_a_replay
    shop
    statuses = [%w[calls 99], %w[calls 100], %w[line 91]].map do |kind, percent|
      command("whatif", "--target", "#{kind}:_row.html.erb:4", "--speedup", percent,
              File.join(folder, "24.gvlrec")).status
    end

    assert_equal [0, 2, 2], statuses
    assert_match(/can only be replayed/, assert_raises(ArgumentError) do
      GvlCoz.profile(targets: "calls:a.rb:1") do
        1
      end
    end.message)
  end

  # Eight calls of 1 ms in a unit of 10 ms.
  def test_a_client_that_writes_on_one_line_and_reads_on_the_next_makes_one_call
    fix = stored(:own_client).fixes.first

    assert_equal [:repeated_call, "Programs::Misleading#ask"], [fix.kind, fix.name]
    assert_in_delta 8, fix.calls, 0.5
    assert_in_delta(-0.7, fix.prediction.latency.mean.change, 0.1)
  end

  def test_a_scope_that_has_none_of_the_recorded_code_is_warned_of
    shop(seconds: 1)
    codes = %w[app nowhere].map do |scope|
      json("whatif", "--scope", scope, File.join(folder, "24.gvlrec"))["warnings"].map { _1["code"] }
    end

    assert_equal([false, true], codes.map { _1.include?("empty_scope") })
  end
end
