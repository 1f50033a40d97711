# frozen_string_literal: true

require "test_helper"

# What has been released keeps working. Each list beside this file is a release's, and is never edited.
class InterfaceTest < GvlCozTest
  PROFILE = { output: nil, targets: ["gc"], speedups: [0.5], warmup: 0, duration: 1, until_settled: false,
              replay: false, scope: "app", native: false, max_delay: 1, progress: [], latency: [] }.freeze
  RECORDING = { output: nil, warmup: 0, duration: 1, stacks: true, interval: 0.002, native: false, buffer: 1 << 20,
                keep: 1, dump_on_wait: nil, samply: false, progress: [], latency: [] }.freeze
  WHAT_IF = { speedup: { "gvl" => 0.5 }, threads: 2, processes: 2, cores: 2, timeslice: 0.01, load: 1, isolate: nil,
              point: nil, label: nil, traffic: :closed, scope: "app", seed: 1 }.freeze
  ENTRY_POINTS = %w[autostart cli middleware open_telemetry profile prometheus railtie recording sidekiq_middleware
                    version].freeze

  def test_nothing_that_was_released_is_gone
    offered = succeed(RbConfig.ruby, File.join(__dir__, "interface.rb"), ROOT).out.lines(chomp: true)
    released = Dir[File.join(__dir__, "*.txt")].flat_map { |path| File.readlines(path, chomp: true) }

    assert_operator released.size, :>, 1000
    assert_empty released - offered
  end

  def test_the_keywords_that_methods_pass_on_are_still_taken
    recording = GvlCoz::Recording.load(File.join(ROOT, "test/fixtures/recording-v1.gvlrec"))

    assert_instance_of GvlCoz::Profile, GvlCoz.profile(**PROFILE) { nil }
    assert_instance_of GvlCoz::Recording, GvlCoz.record(**RECORDING) { nil }
    assert_equal 2, recording.what_if(**WHAT_IF).threads
  end

  def test_each_entry_point_can_still_be_required
    assert_empty(ENTRY_POINTS.reject { |name| File.file?(File.join(ROOT, "lib/gvl_coz/#{name}.rb")) })
  end
end
