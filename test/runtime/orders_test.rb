# frozen_string_literal: true

require "test_helper"
require "gvl_coz/runtime/order_poller"

# What an order may say. test/servers/continuous_check.rb sends them through Redis and Solid Cache.
class OrdersTest < GvlCozTest
  KEY = "gvl_coz/order"

  class Cache < Hash
    def read(key, **) = self[key]
    def write(key, text, **) = self[key] = text
  end

  def setup
    GvlCoz.config.orders = @cache = Cache.new
    GvlCoz.config.output = folder
    GvlCoz.const_get(:Guard).instance_variable_get(:@warned).clear
    @poller = GvlCoz.const_get(:OrderPoller).new(GvlCoz.config)
  end

  def teardown
    GvlCoz.mode = :off
    wait_until { Thread.list.none? { _1.name&.start_with?("gvl_coz") } }
    super
  end

  def forged(**changes) = JSON.generate({ id: "0" * 16, mode: "record", duration: 5, at: Time.now.to_f, **changes })

  def mode_after(text)
    @cache[KEY] = text
    @poller.poll
    GvlCoz.mode
  end

  def test_an_order_records_into_a_segment_and_only_once
    GvlCoz.order(:record, duration: 60)
    order = @cache[KEY]

    assert_equal %i[record off off], [mode_after(order), mode_after(forged(mode: "off")), mode_after(order)]
    assert_match(/segment-.*-#{Process.pid}\.gvlrec\z/, GvlCoz.mode_output)
    assert_empty codes(GvlCoz::Recording.load(GvlCoz.mode_output)) & %w[unfinished]
  end

  def test_an_order_expires
    assert_silent { assert_equal :off, mode_after(forged(at: Time.now.to_f - 61)) }
    assert_equal :continuous, mode_after(forged(mode: "continuous", at: Time.now.to_f - 50))
  end

  def test_junk_is_ignored_with_one_warning
    junk = ["", "\xFF", "[" * 500, "null", 7, forged + (" " * 512), forged(mode: "experiment"), forged(output: "/tmp"),
            forged(name: "../x"), forged(id: "../x"), forged(duration: 1e9), forged(duration: "5"), forged(mode: nil),
            forged(at: "now"), forged(at: Time.now.to_f + 3600)]
    _out, said = capture_io { assert_equal [:off], junk.map { mode_after(_1) }.uniq }

    assert_match(%r{\Agvl_coz: ignoring what the cache has under gvl_coz/order[^\n]*\n\z}, said)
    assert_empty Dir.children(folder)
  end

  def test_a_cache_that_fails_warns_once
    @cache.define_singleton_method(:read) { |*| raise IOError, "down" }

    assert_output(nil, /\Agvl_coz: cannot read orders from the cache: down[^\n]*\n\z/) { 2.times { @poller.poll } }
    assert_match(/cannot write the order: down/, assert_raises(GvlCoz::Error) { GvlCoz.order(:off) }.message)
  end

  def test_a_wrong_order_is_never_written
    { [:experiment, nil] => /one of off, measure, continuous, record/, [:record, 0] => /duration must/,
      [:off, 5] => /only an order to record/ }.each do |(mode, duration), words|
      assert_match words, assert_raises(ArgumentError) { GvlCoz.order(mode, duration:) }.message
    end
    assert_empty @cache
    @cache.define_singleton_method(:write) { |*| true }

    assert_match(/did not keep/, assert_raises(GvlCoz::Error) { GvlCoz.order(:record) }.message)
    GvlCoz.config.orders = nil

    assert_match(/set config.gvl_coz.orders/, assert_raises(GvlCoz::Error) { GvlCoz.order(:record) }.message)
  end
end
