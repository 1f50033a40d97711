# frozen_string_literal: true

require "test_helper"

# Loads the exports with Mozilla's own reader, which bin/install-viewer installs.
# Lane: alone
class ViewerTest < GvlCozTest
  VIEWER = File.join(ENV.fetch("GVL_COZ_TOOLCHAIN", "#{ROOT}/.toolchain"), "viewer")
  COMMAND = "#{VIEWER}/node_modules/.bin/profiler-cli".freeze

  # Its sockets need a short path.
  def folder = @folder ||= Dir.mktmpdir("viewer")
  def monotonic = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)

  def setup
    (ENV["CI"] ? method(:flunk) : method(:skip)).call("run bin/install-viewer first") unless File.exist?(COMMAND)
    @began = []
    @recording = GvlCoz.record do
      background("rival") { 15.times { compute(2).then { sleep 0.001 } } }
      background("worker") { 20.times { unit } }.join
      stop_threads
    end
    @worker = @recording.threads.find { |row| row.name == "worker" }
  end

  def unit
    before = monotonic
    GvlCoz.latency(:job, label: "mail") do
      @began << (before..monotonic)
      GvlCoz.region(:db) { sleep 0.001 }
      compute(1)
    end
  end

  def env = { "PATH" => "#{VIEWER}/node/bin:#{ENV.fetch("PATH")}", "PROFILER_CLI_SESSION_DIR" => "#{folder}/s" }
  def viewer(*) = succeed(COMMAND, *, env:).out

  # The command gives its daemon only half a second to start, and then leaves it to go on.
  def start_daemon(file)
    loading = execute(COMMAND, "load", file, env:)
    return if loading.status.success?

    assert_match(/did not become ready/, loading.err)
    wait_until(60) { execute(COMMAND, "thread", "list", env:).status.success? }
  end

  # Yields a lookup from a track's name to its handle.
  def loaded(format)
    @recording.export(File.join(folder, "out.json"), format:)
    start_daemon("out.json")
    yield JSON.parse(viewer("thread", "list", "--json"))["threads"].to_h { _1.values_at("name", "threadHandle") }
  ensure
    viewer("stop", "--all")
  end

  def markers(handle)
    JSON.parse(viewer("thread", "markers", "--thread", handle, "--list", "--limit", "0", "--json"))["flatMarkers"]
  end

  def assert_states(all)
    { "GVL held" => :held, "GVL waited" => :waited, "Blocked" => :blocked }.each do |name, part|
      assert_in_delta @worker[part] * 1000, all.select { _1["name"] == name }.sum { _1["duration"] }, 0.001
    end
    assert_equal(@worker.releases, all.count { _1["name"] == "GVL held" })
  end

  # The program read the clock just before and after each unit began: one offset must fit them all.
  def assert_units(units)
    earliest, latest = %i[begin end].map do |side|
      units.zip(@began).map do |each, range|
        range.send(side) - each["start"]
      end
    end

    assert_equal 20, units.size
    assert_operator earliest.max, :<=, latest.min + 0.005
  end

  def test_firefox
    loaded(:firefox) do |handles|
      all = markers(handles.fetch("worker"))

      assert_states all
      assert_units(all.select { _1["label"] == "mail" && _1["name"] == "Unit" })
      assert_equal(20, all.count { _1["label"] == "db" })
      assert_includes all.filter_map { _1.dig("data", "holder") }, "rival"
      assert_match(/Work#compute.*\(blocked\)|\(blocked\).*Work#compute/m,
                   viewer("thread", "functions", "--thread", handles.fetch("worker")))
      assert_includes viewer("counter", "list"), "Waiting threads"
    end
  end

  def test_perfetto
    loaded(:perfetto) do |handles|
      marks = markers(handles.fetch("worker: units and regions"))

      assert_states markers(handles.fetch("worker"))
      assert_units(marks.select { _1["name"] == "mail" })
      assert_equal(20, marks.count { _1["name"] == "db" })
    end
  end
end
