# frozen_string_literal: true

# Run inside the example app: the objects that `measure` adds, with the log lines and all that Rails makes for us.
require "minitest/autorun"
require File.expand_path("config/application")

Rails.application.config.logger = ActiveSupport::Logger.new(StringIO.new)
Rails.application.initialize!

class CostCases < Minitest::Test
  def allocated
    before = GC.stat(:total_allocated_objects)
    yield
    GC.stat(:total_allocated_objects) - before
  end

  # Rails' own count steps now and then, so the modes take turns.
  def added(&)
    differences = Array.new(5) do
      measuring, off = %i[measure off].map do |mode|
        GvlCoz.mode = mode
        Array.new(5) { allocated(&) }.min
      end
      measuring - off
    end
    differences.sort.fetch(2)
  end

  def request(stores) = added { Rack::MockRequest.new(Rails.application).get("/products/3?stores=#{stores}&nap=0") }

  def test_a_request_with_two_queries
    assert_includes 4..14, request(1)
  end

  # Active Support makes an object to call each kind of subscriber through.
  def test_each_further_query
    assert_operator request(8) - request(1), :<=, 7
  end

  def test_a_sidekiq_job
    middleware = GvlCoz::SidekiqMiddleware.new
    job = { "class" => "RestockWorker", "enqueued_at" => Time.now.to_f }

    assert_equal(2, added { middleware.call(nil, job, "default") { nil } })
  end
end
