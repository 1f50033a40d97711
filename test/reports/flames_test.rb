# frozen_string_literal: true

require "test_helper"
require "support/made_up_shop"
require "support/reporting"

# The flame graphs in a page's data.
class FlamesTest < GvlCozTest
  include MadeUpShop
  include Reporting

  Box = Struct.new(:parent, :name, :folded, :held, :waited, :blocked)

  def graphs(*paths) = page_data(page("--no-source", *paths))["flames"].to_h { [_1["label"], _1] }
  def boxes(graph) = graph["boxes"].map { |up, frame, *rest| Box.new(up, graph["frames"][frame]["name"], *rest) }
  def path(all, box) = box.parent ? [*path(all, all[box.parent]), box.name] : []
  def app(steps, **) = write("app.gvlrec", MadeUpApp.new(seconds: 2, **).threads(1, { nil => steps }).to_s)

  def test_boxes_have_the_times_that_the_units_spent_and_libraries_are_folded
    recording = shop_recording(seconds: 4)
    all = boxes(graphs(recording).fetch("orders#show"))
    unit = json("report", recording)["units"].find { _1["label"] == "orders#show" }
    named = all.to_h { [_1.name, _1] }

    %w[held waited blocked].each { assert_in_epsilon unit[_1], all.first[_1] / 1e6, 0.05 }
    assert_equal %w[OrdersController#show ActiveRecord::Relation#load PG::Connection#exec],
                 path(all, named.fetch("PG::Connection#exec"))
    assert_equal [61, 1], [all.first.folded, named.fetch("ActiveRecord::Relation#load").folded]
    assert_in_epsilon 10, named.fetch("Order#total").held.fdiv(named.fetch("(gc)").held), 0.1
    assert_equal [0, all.first.blocked], named.values_at("Order#total", "PG::Connection#exec").map(&:blocked)
  end

  def test_gains_are_those_of_a_what_if
    recording = GvlCoz::Recording.load(path = shop_recording(seconds: 4))
    graphs(path).each do |label, graph|
      assert_includes 4..16, graph["gains"].size
      graph["gains"].each do |gain|
        prediction = recording.what_if(speedup: { gain["target"] => 0.5 }, label:)

        assert_equal prediction[label ? :mean : :throughput].change, gain.dig("estimate", "change")
      end
    end
  end

  def test_processes_share_a_graph_whatever_numbers_their_frames_have
    steps = [[:run, 3, "App#a app.rb:1"], [:run, 1, "App#b app.rb:5"], [:wait, 1, "App#b app.rb:6"]]
    paths = [steps, steps.reverse].map.with_index(1) do |own, pid|
      write("#{pid}.gvlrec", MadeUpApp.new(seconds: 1, pid:).threads(1, { nil => own }).to_s)
    end
    all = boxes(graphs(*paths).fetch(nil))

    assert_equal %w[App#a App#b], all.drop(1).map(&:name).sort
    assert_in_epsilon 1.2e6, all.find { _1.name == "App#a" }.held, 0.1
  end

  def test_wide_and_deep_stacks_keep_their_heaviest_boxes
    wide = (1..40).map { |branch| [:run, branch / 10.0, *(1..30).map { "App#m#{branch}_#{_1} app.rb:1" }] }
    all = boxes(graphs(app([*wide, [:wait, 1]])).fetch(nil))

    assert_equal 500, all.size
    assert_equal ["App#m40_30"], all.map(&:name) & %w[App#m40_30 App#m1_1]
    deep = boxes(graphs(app([[:run, 5, *(1..300).map { "App#m#{_1} app.rb:1" }], [:wait, 1]])).fetch(nil))

    assert_equal 80, path(deep, deep.last).size
  end

  def test_the_page_carries_the_licences_of_the_libraries_that_draw_it
    html = File.read(page("--no-source", shop_recording(seconds: 1)), encoding: "UTF-8")

    %w[d3 d3-flame-graph].each do |name|
      assert html.include?(File.read("#{ROOT}/lib/gvl_coz/reports/assets/#{name}/LICENSE", encoding: "UTF-8")), name
    end
  end

  def test_a_recording_without_stacks_has_no_graph_and_no_library_for_one
    path = page(server_recording(seconds: 0.5))

    assert_empty page_data(path)["flames"]
    refute_includes File.read(path, encoding: "UTF-8"), "d3js.org"
  end
end
