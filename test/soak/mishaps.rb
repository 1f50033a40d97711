# frozen_string_literal: true

require_relative "../servers/server_case"

# What goes wrong around an app that is being measured. The disks are small tmpfs mounts, which need root.
class Mishaps < ServerCase
  RANDOM = Random.new(Integer(ENV.fetch("SEED", 1)))
  READERS = { "record" => GvlCoz::Recording, "experiment" => GvlCoz::Profile }.freeze

  def written(mode) = READERS.fetch(mode).load(Dir.glob("*.{jsonl,gvlrec}", base: output).map { "#{output}/#{_1}" })

  def on_a_disk(options)
    skip "mounting a tmpfs needs root" unless system("mount", "-t", "tmpfs", "-o", options, "tmpfs",
                                                     FileUtils.mkdir_p(output).first, err: File::NULL)
    begin
      yield
    ensure
      @daemons&.each(&:stop)
      system("umount", output, exception: true)
    end
  end

  def segments = Dir.glob("segment-*", base: output)

  def test_segments_come_again_once_a_full_disk_has_room
    on_a_disk("size=4m") do
      web = puma(env: { "GVL_COZ_MODE" => "continuous", "SHOP_SEGMENT" => "0.3", "SHOP_EVERY" => "0.5" }).ready
      assert_raises(Errno::ENOSPC) { File.write("#{output}/filler", "x" * (8 << 20)) }
      load(web, 3)
      File.delete("#{output}/filler")
      before = segments
      load(web, 1) until (segments - before).size >= 3

      assert_empty codes(GvlCoz::Recording.load("#{output}/#{segments.max}")) & %w[unfinished cut_off]
      assert_equal ["gvl_coz: cannot write a segment: No space"], web.log.scan(/gvl_coz: .{0,32}/)
    end
  end

  def test_a_read_only_folder_warns_once_of_all_its_segments
    on_a_disk("ro") do
      web = puma(env: { "GVL_COZ_MODE" => "continuous", "SHOP_SEGMENT" => "0.3", "SHOP_EVERY" => "0.5" }).ready
      load(web, 3)

      assert_equal 1, web.log.scan(/gvl_coz: cannot write a segment.*Read-only/).size
    end
  end

  READERS.each_key do |mode|
    define_method("test_workers_killed_at_random_during_#{mode}") do
      web = puma(workers: 2, env: { "GVL_COZ_MODE" => mode }).ready
      loader = Thread.new { web.load(20, connections: 4) }
      5.times do
        sleep RANDOM.rand(1.5..3.5)
        Process.kill(:KILL, ctl("status").select { _1["program"].include?("worker") }.sample(random: RANDOM)["pid"])
      end
      loader.join
      load(web, 2)
      web.daemon.stop(:KILL)

      assert_includes written(mode).points, "request"
      assert_includes codes(written(mode)), "unfinished"
    end

    define_method("test_a_disk_that_fills_during_#{mode}") do
      on_a_disk("size=256k") do
        web = puma(env: { "GVL_COZ_MODE" => mode }).ready
        load(web, 3) until web.log.match?(/gvl_coz: stopped writing.*No space/)
        load(web, 2)

        assert_operator written(mode).duration, :>, 0
      end
    end
  end

  %w[record experiment].each do |mode|
    define_method("test_a_read_only_folder_during_#{mode}") do
      on_a_disk("ro") do
        web = puma(env: { "GVL_COZ_MODE" => mode }).ready
        load(web, 2)

        assert_match(/gvl_coz: starting in #{mode}.*Read-only/, web.log)
      end
    end

    define_method("test_a_folder_that_vanishes_during_#{mode}") do
      web = puma(workers: 2, env: { "GVL_COZ_MODE" => mode }).ready
      load(web, 2)
      worker = ctl("status").last["pid"]
      FileUtils.rm_rf(output)
      Process.kill(:TERM, worker)
      web.daemon.await("a new worker") { web.log.scan("booted in").size == 3 }
      load(web, 2)

      assert_predicate web.stop.then { _1.success? || _1.termsig == Signal.list["TERM"] }, :itself
    end
  end
end
