# frozen_string_literal: true

require "test_helper"

# Lane: alone
class RecordCommandTest < GvlCozTest
  SHOP = File.join(FIXTURES, "busy_shop.rb")

  def record(*options, ruby) = gvl_coz("record", "-o", "out.gvlrec", *options, "--", RbConfig.ruby, *ruby)
  def recording = GvlCoz::Recording.load(File.join(folder, "out.gvlrec"))

  def test_it_reports_who_made_whom_wait
    result = record([SHOP])

    assert_match(/reports#export held the GVL for [\d.]+ ms at a time in Shop#to_csv, and cost posts#show \d+ ms/,
                 result.err)
    assert_match(/^  reports#export +posts#show > db +\d+ ms/, result.err)
    assert_equal ["", 0], [result.out, result.status.exitstatus]
  end

  def test_status_passes_through_and_no_gem_is_loaded_ahead_of_the_program
    result = record(["-e", "sleep 0.1; print $LOADED_FEATURES.grep(/json|socket|etc/).grep_v(/gvl_coz/).size; exit 7"])

    assert_equal ["0", 7], [result.out, result.status.exitstatus]
  end

  def test_forked_spawned_and_replaced_processes_share_the_file
    record(["-e", <<~RUBY])
      2.times { fork { GvlCoz.progress(:child) } }
      Process.waitall
      exec(RbConfig.ruby, "-e", "GvlCoz.progress(:replaced)")
    RUBY

    assert_equal({ "child" => 2, "replaced" => 1 }, recording.visits)
    assert_empty recording.warnings
  end

  def test_a_killed_program_leaves_a_readable_recording
    record(["-e", "GvlCoz.progress(:job); sleep 0.6; Process.kill(:KILL, $$)"])

    assert_equal [["job"], ["unfinished"]], [recording.points, codes(recording)]
  end

  def test_a_method_can_be_the_point_of_a_flight_recording
    record("--keep", "0.3", "--progress", "Job#run",
           ["-e", "class Job; def run = sleep(0.01); end; 80.times { Job.new.run }"])

    assert_includes 5..30, recording.visits.fetch("Job#run")
  end

  def test_samply_gets_each_threads_waits_in_a_file_that_it_has_mapped
    skip "samply's files are mapped on Linux only" unless File.exist?("/proc/self/maps")
    began = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
    mapped = record("--samply", ["-e", "load #{SHOP.dump}; puts File.read('/proc/self/maps').scan(/marker-.*/)"]).out
    files = Dir.glob("marker-*.txt", base: folder)
    lines = files.flat_map { |name| File.readlines(File.join(folder, name)) }
    waits = lines.map { |line| line.match(/\A(\d+) (\d+) GVL wait, held by \S.*\n\z/).captures.map(&:to_i) }

    assert_empty files - mapped.split
    assert_operator files.grep(/\Amarker-\d+-\d+\.txt\z/).size, :>=, 4
    assert_operator waits.flatten.min, :>, began
    assert_in_delta recording.threads.sum(&:waited), waits.sum { |start, finish| finish - start } / 1e9, 1e-6
  end

  def test_bad_usage_names_the_cause
    { %w[record] => /needs a command/, %w[record --dump-on-wait 5 -- true] => /needs keep/,
      %w[export -o x y] => /--format firefox or perfetto/, %w[export --format firefox y] => /needs -o/ }
      .each do |arguments, cause|
      result = gvl_coz(*arguments)

      assert_equal 2, result.status.exitstatus
      assert_match cause, result.err
    end
  end
end
