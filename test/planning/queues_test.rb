# frozen_string_literal: true

require "test_helper"
require "support/made_up_queue"
require "support/queueing_theory"

# Plans for fleets whose answer queueing theory knows. `rake bench:queues` has larger ones.
class QueuesTest < GvlCozTest
  def recording(**options) = GvlCoz::Recording.load(write("queue.gvlrec", MadeUpQueue.new(**options).to_s))
  def computing(server, **options) = recording(computes: true, server: "#{server}::Worker#run", **options)

  def test_each_host_is_a_queue_of_its_own_behind_a_balancer
    best = computing("Pitchfork").plan(rate: 500, p95: 0.1, cores: 1).best

    # A host may take 100 - ln(20) / 0.1 = 70 a second, and 625 have to fit.
    assert_equal [9, 1, 1, 9], [best.hosts, best.processes, best.threads, best.connections]
    assert_in_epsilon Math.log(20) / (100 - (500 / 9.0)), best.p95.value, 0.05
    assert_in_epsilon 900, best.capacity, 0.01
    assert_in_epsilon 5 / 9.0, best.utilisation, 0.01
  end

  def test_the_spare_is_the_users_to_choose
    queue = computing("Pitchfork", exponential: false)
    hosts = [0, 1].map { |spare| queue.plan(rate: 500, p95: 0.05, cores: 1, spare:).best.hosts }

    assert_equal [500, 1000].map { |rate| (6..).find { QueueingTheory.fixed_p95(rate * 0.01 / _1) <= 5 } }, hosts
  end

  def test_job_runners_on_all_hosts_share_one_queue
    web, jobs = %w[Pitchfork Resque].map { computing(_1).plan(rate: 1000, p95: 0.035, cores: 2).best }

    assert_equal (1..).find { QueueingTheory.exponential_p95(2 * _1, 12.5) <= 3.5 }, jobs.hosts
    assert_in_delta (1..).find { QueueingTheory.exponential_p95(2, 12.5 / _1) <= 3.5 }, web.hosts, 1
  end

  # The busiest process is so because its units were cheap.
  def test_many_short_recordings_give_the_plan_for_their_usual_unit
    parts = [0.005, 0.009, 0.01, 0.01, 0.011, 0.015].map.with_index(1) do |mean, pid|
      MadeUpQueue.new(mean:, units: pid == 1 ? 99 : 80, exponential: false, computes: true, pid:, clock: "host #{pid}")
    end
    best = GvlCoz::Recording.load(write("parts.gvlrec", parts.join)).plan(rate: 100, p95: 1, cores: 4).best

    assert_in_epsilon 100 * best.processes, best.capacity, 0.03
  end

  def test_work_that_only_waits_takes_threads_and_no_more_processes
    plan = recording(server: "Puma::Server#run").plan(rate: 300, p95: 0.04, cores: 4)

    assert_equal [1, 1, 5], [plan.best.hosts, plan.best.processes, plan.best.threads]
    assert_equal([true, false], [5, 4].map { QueueingTheory.exponential_p95(_1, 3.75) <= 4 })
    assert_in_epsilon QueueingTheory.exponential_p95(5, 3) * 0.01, plan.best.p95.value, 0.05
    assert_equal({ "config/puma.rb" => "workers 0\nthreads 5, 5\npreload_app!\n" }, plan.best.configuration)
    assert_equal plan.options.sort_by { [_1.hosts, _1.processes, _1.threads] }, plan.options
    assert(plan.options.size >= 2 && plan.options.all? { |option| option.p95.value <= 0.04 })
  end
end
