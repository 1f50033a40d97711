# frozen_string_literal: true

require "test_helper"
require "support/made_up_profile"

# A profile's causes come from its timers, and from the recording of its first seconds.
class ProfileCausesTest < GvlCozTest
  # The block may change the summary. `times` are the parts of a unit that were held, waited and blocked.
  def causes(times, limits: nil)
    made_up = MadeUpProfile.new({ "region:db" => 0.1 }, rounds: 4).each_experiment do |record|
      latency = record.dig(:points, "job", :latency)
      latency[:times] = [*times, 0.0].map { |part| part * latency[:sum] }
    end
    records = made_up.records
    yield records.last if block_given?
    records << JSON.parse(JSON.generate(type: "replay", run: "run1", visits: 50, predictions: [], limits:))
    GvlCoz::Profile.from_records(records).to_h[:causes]
  end

  def test_the_timers_alone_tell_a_full_gvl_from_a_service
    kinds = [[0.3, 0.6, 0.1], [0.1, 0.0, 0.9]].map { |times| causes(times).map { _1.values_at(:kind, :prediction) } }

    assert_equal [[[:gvl_full, nil]], [[:service, nil]]], kinds
  end

  def test_the_opening_recording_finds_a_pool_in_what_the_timers_call_blocked
    pool = { kind: "pool", share: 0.7, where: "mailer.rb:12", name: "ConnectionPool", places: 3 }
    cause, *others = causes([0.1, 0.0, 0.9], limits: { point: "job", all: [pool], threads: 10, busy: 1.0 })

    assert_equal [:pool, 0.7, "mailer.rb:12", []], [*cause.values_at(:kind, :share, :where), others]
    assert_match(/3 places for 10 threads/, cause[:text])
  end

  def test_a_hog_costs_what_all_of_its_victims_waited
    cause, = causes([0.05, 0.9, 0.05]) do |summary|
      hold = { "holder" => "Export", "count" => 15, "total" => 1.5, "squares" => 0.15, "longest" => 0.1,
               "place" => "Export#to_csv", "stack" => [] }
      summary["blame"] = { "waits" => %w[a b c].map { ["Export", nil, _1, nil, 0.5] }, "holds" => [hold] }
    end

    assert_equal [:hog, "Export#to_csv"], cause.values_at(:kind, :name)
    assert_in_delta 0.9, cause[:share], 1e-6
  end
end
