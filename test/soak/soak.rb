# frozen_string_literal: true

require_relative "../servers/server_case"

# The example app under load for SECONDS, while its modes change and the tuner resizes it. Linux only.
class Soak < ServerCase
  SECONDS = Integer(ENV.fetch("SECONDS", 1200))
  RANDOM = Random.new(Integer(ENV.fetch("SEED", 1)))
  READINGS = %i[megabytes threads files].freeze
  SEGMENTS = { "SHOP_SEGMENT" => "0.5", "SHOP_EVERY" => "1" }.freeze

  def time_limit = SECONDS + 300

  def test_no_request_fails_and_nothing_grows
    runner = sidekiq(env: settings)
    web = puma(workers: 2, env: settings).ready
    await_listeners(4)
    pids = ctl("status").map { |status| status["pid"] }
    loader = Thread.new { web.load(SECONDS, connections: 6) }
    readings = []
    readings << cycle(pids) while loader.alive?

    puts "", "#{loader.value.requests} requests, #{loader.value.failures} failed; #{readings.size} cycles of the modes"
    assert_equal 0, loader.value.failures
    assert_empty (web.log + runner.log).lines.grep(/gvl_coz: |: fail$/).grep_v(/gvl_coz: (tuner in|the tuner rests)/)
    [web, runner].each { |server| assert_match(/threads?, from 3.*back to the server's own count/m, server.log) }
    assert_flat(pids.zip(readings.transpose))
  end

  private

  # With a connection too few, the tuner takes a thread away in every cycle, and gives it back when it rests.
  def settings = { **SEGMENTS, "GVL_COZ_TUNE" => "apply", "DATABASE_URL" => "#{stack.database_url}?pool=2" }

  # Reads each process once it is off again, and checks that what it wrote opens.
  def cycle(pids)
    %w[measure continuous record experiment].shuffle(random: RANDOM).each do |mode|
      ctl(mode)
      sleep RANDOM.rand(mode == "experiment" ? 4.0..12.0 : 1.0..4.0)
    end
    assert_equal(pids, ctl("off").map { |status| status["pid"] })
    Dir.glob("*.{jsonl,gvlrec}", base: output).each { |name| check_and_delete(File.join(output, name)) }
    pids.map { |pid| read(pid) }
  end

  def check_and_delete(path)
    written = (path.end_with?(".jsonl") ? GvlCoz::Profile : GvlCoz::Recording).load(path)

    assert_empty codes(written) & %w[fault unfinished cut_off damaged_records write_failed]
    File.delete(path)
  end

  def read(pid)
    [File.read("/proc/#{pid}/status")[/VmRSS:\s*(\d+)/, 1].to_i / 1024.0,
     *%w[task fd].map { |kind| Dir.children("/proc/#{pid}/#{kind}").size }]
  end

  # Rails is still warming up at first, so the last quarter is compared with the third.
  def assert_flat(processes)
    all = processes.flat_map do |pid, readings|
      quarters = readings.last(readings.size / 4 * 4).each_slice(readings.size / 4).to_a
      READINGS.each_with_index.map do |name, index|
        [pid, name, quarters.map { |quarter| quarter.map { _1[index] }.sort[quarter.size / 2] }]
      end
    end
    puts(all.map { |pid, name, medians| "#{pid} #{name} by quarter: #{medians.map(&:round).join(", ")}" })
    all.each do |_pid, name, (*, before, after)|
      assert_operator after, :<=, name == :megabytes ? before * 1.03 : before + 2, name
    end
  end
end
