# frozen_string_literal: true

# Run inside the example app, with Solid Queue as its job runner.
require "minitest/autorun"
require File.expand_path("config/environment")

load "script/queue_tables.rb"
UNITS = Thread::Queue.new
GvlCoz.on_unit { |unit| UNITS << unit }
GvlCoz.mode = :measure

class FailingJob < ActiveJob::Base
  def perform = raise("as it should")
end

class SolidQueueCases < Minitest::Test
  HOUR = 3600
  LIMIT = 60

  def queued = UNITS.pop(timeout: LIMIT).queued

  def enqueue_an_hour_ago
    row = SolidQueue::Job.find(FailingJob.perform_later.provider_job_id)
    stamps = %w[enqueued_at scheduled_at].index_with((Time.now.utc - HOUR).iso8601(9))
    row.tap { row.update!(arguments: row.arguments.merge(stamps)) }
  end

  def await_two_polls
    polls = Thread::Queue.new
    ActiveSupport::Notifications.subscribed(->(_event) { polls << true }, "polling.solid_queue") do
      2.times { polls.pop(timeout: LIMIT) }
    end
  end

  def test_a_job_that_is_retried_by_hand_has_queued_only_since_then
    row = enqueue_an_hour_ago
    worker = SolidQueue::Worker.new(queues: "*", threads: 2, polling_interval: 0.05).tap(&:start)

    assert_in_delta HOUR, queued, LIMIT
    await_two_polls until row.reload.failed?
    await_two_polls
    row.retry

    assert_operator queued, :<, LIMIT
  ensure
    worker&.stop
  end
end
