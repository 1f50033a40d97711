# frozen_string_literal: true

require "test_helper"
require_relative "ruby_source"
require_relative "../support/dependency_graph"

# The folders of lib/ are the architecture. docs/architecture.md explains it.
class RubyLayersTest < GvlCozTest
  # Each may use those before it.
  COMMON = %w[support stacks values formats].freeze
  INSIDE = (COMMON + %w[collecting timers recorder experiments runtime integrations]).freeze
  OUTSIDE = (COMMON + %w[analysis replay diagnosis planning exports reports diff analyst results]).freeze
  BOTH = { "api" => [*INSIDE, "results"], "cli" => [*OUTSIDE, "collecting", "api"] }.freeze

  ENTRY_POINTS = %w[autostart cli middleware open_telemetry profile prometheus railtie recording resque
                    sidekiq_middleware version].freeze

  # A program of its own, which the helper process runs.
  PROGRAMS = %w[gvl_coz/analyst/main.rb].freeze

  SOURCE = RubySource.new(File.join(ROOT, "lib"))

  def layer(file) = file == "gvl_coz/version.rb" ? "support" : file[%r{\Agvl_coz/(\w+)/}, 1]

  def allowed(layer)
    halves = [INSIDE, OUTSIDE].select { |half| half.include?(layer) }
    [layer, *BOTH.fetch(layer) { halves.fetch(0).take_while { |below| below != layer } }]
  end

  def wrong_arrows(edges)
    edges.except(*PROGRAMS).flat_map do |file, used|
      own = layer(file) or next []
      used.reject { |other| allowed(own).include?(layer(other)) }.map { |other| "#{file} uses #{other}" }
    end
  end

  def reachable(files, seen = Set.new)
    files.each { |file| reachable(yield(file), seen) { yield _1 } if seen.add?(file) }
    seen
  end

  def test_no_file_is_in_a_cycle
    assert_operator SOURCE.edges.values.sum(&:size), :>, 500
    assert_empty DependencyGraph.new(SOURCE.edges).cycles
  end

  def test_every_arrow_points_down
    assert_empty wrong_arrows(SOURCE.edges)
  end

  def test_the_top_has_only_entry_points
    assert_equal(ENTRY_POINTS, Dir.glob("*.rb", base: File.join(ROOT, "lib/gvl_coz")).map { File.basename(_1, ".rb") })
  end

  # Parts load one by one, so nothing may count on another's having been loaded.
  def test_each_file_loads_what_it_uses
    always = reachable(["gvl_coz.rb"]) { |file| SOURCE.uses.fetch(file).requires.grep_v(/railtie/) }
    missing = SOURCE.uses.flat_map do |file, uses|
      loaded = reachable(uses.requires + uses.loads) { |other| SOURCE.uses.fetch(other).requires }
      (uses.constants - loaded.to_a - always.to_a).map { |other| "#{file} does not load #{other}" }
    end

    assert_empty missing
  end

  def test_a_cycle_and_a_wrong_arrow_are_found
    FileUtils.mkdir_p(%w[timers replay].map { |name| File.join(folder, "gvl_coz", name) })
    write("gvl_coz/timers/a.rb", "module GvlCoz; class A; def b = Replay::B.new; end; end")
    write("gvl_coz/replay/b.rb", "module GvlCoz; module Replay; class B; def a = Parts.load('timers/a'); end; end; end")
    edges = RubySource.new(folder).edges

    assert_equal [edges.keys.sort], DependencyGraph.new(edges).cycles.map(&:sort)
    assert_equal 2, wrong_arrows(edges).size
  end
end
