# frozen_string_literal: true

require_relative "server_case"
require_relative "../../examples/shop/script/s3"

# The mode `continuous` in the example app, with a real S3 server, Active Storage's disk, Redis and Solid Cache.
class ContinuousCheck < ServerCase
  # An order would leave jobs in Redis, which other files share.
  PAGES = ["1 GET /products"].freeze

  CACHE_TABLE = <<~SQL
    CREATE TABLE solid_cache_entries (id bigserial PRIMARY KEY, key bytea NOT NULL, value bytea NOT NULL,
      created_at timestamp NOT NULL, key_hash bigint NOT NULL UNIQUE, byte_size integer NOT NULL)
  SQL

  def teardown
    @s3&.stop(:KILL)
    FileUtils.rm_rf(@fetched) if @fetched
    super
  end

  def rake(*words, env:)
    execute("bundle", "exec", "rake", *words, chdir: Shop::Bundles::ROOT,
                                              env: stack.environment(:continuous).merge("SHOP_OUTPUT" => output, **env))
  end

  def report(*words, env:)
    result = rake("gvl_coz:report", "PAGE=#{folder}/page.html", *words, env:)

    assert_predicate result.status, :success?, result.to_s
    assert_match(/<html/, File.binread(File.join(folder, "page.html")))
    @fetched = result.out[/^Fetching .* into (.*)$/, 1]
    [result.out, Dir.glob("#{@fetched}/segments/*")]
  end

  def segments = Dir.glob("segment-*", base: output)
  def unsent = Dir.glob("*.unsent", base: File.join(output, ".segments")).map { File.basename(_1, ".unsent") }
  def header(path) = JSON.parse(File.binread(path)[/\{"type":"header".*\}$/])

  def test_a_clusters_segments_wait_for_s3_and_come_back_as_a_report_and_an_order_comes_through_redis
    server = Shop::S3.new(stack)
    env = server.environment.merge("SHOP_CACHE" => "redis", "KAMAL_VERSION" => "abc123")
    web = puma(workers: 2, gems: :continuous,
               env: env.merge("GVL_COZ_MODE" => "continuous", "SHOP_SEGMENT" => "1", "SHOP_EVERY" => "1.5")).ready
    load(web, 3, traffic: PAGES, keep_alive: false)
    await_log(web, /the store did not take a segment/)
    @s3 = server.start

    assert_predicate rake("gvl_coz:order", "MODE=measure", env:).status, :success?
    wait_until(30) { ctl("status").map { _1["mode"] } == %w[measure] * 3 }
    wait_until(90) { unsent.empty? }
    printed, fetched = report("SINCE=1h", "ONLY_RELEASE=abc123", "UPLOAD=1", env:)

    assert_equal(segments.to_h { [_1, File.binread(File.join(output, _1))] },
                 fetched.to_h { [File.basename(_1), File.binread(_1)] })
    assert_equal(["abc123"] * 3, fetched.map { header(_1) }.uniq { _1["pid"] }.map { _1["release"] })
    assert_operator units(GvlCoz::Recording.load(*fetched)).fetch("products#index"), :>, 0
    assert_operator web.log.scan("gvl_coz: ").size, :<=, 3
    assert_equal File.binread(File.join(folder, "page.html")), Net::HTTP.get(URI(printed[/page is at (\S+)/, 1])).b
  end

  def test_an_order_through_solid_cache_has_a_server_that_is_off_record_once_into_the_disk_service
    stack.sql("-c", CACHE_TABLE)
    env = { "SHOP_CACHE" => "solid", "SHOP_STORE" => "disk", "SHOP_DISK" => File.join(folder, "disk") }
    web = puma(threads: 1, gems: :continuous, env:).ready

    assert_predicate rake("gvl_coz:order", "DURATION=1", env:).status, :success?
    load(web, 1, traffic: PAGES) while segments.empty?
    wait_until(30) { unsent.empty? }
    _printed, fetched = report(env:)

    assert_equal [segments, 1, "off"], [fetched.map { File.basename(_1) }, segments.size, ctl("status").first["mode"]]
    assert_operator units(GvlCoz::Recording.load(*fetched)).fetch("products#index"), :>, 0
    refute_match(/gvl_coz: /, web.log)
  end

  def in_shop(script, *arguments, env: {})
    succeed("bundle", "exec", "ruby", "-r./config/environment", "-e", script, *arguments,
            chdir: Shop::Bundles::ROOT, env: stack.environment(:oldest).merge("SHOP_OUTPUT" => output, **env))
      .out.lines.last.chomp
  end

  # In Rails 7.1, a thread keeps the connection of its first query.
  def test_the_poller_gives_its_connection_back
    assert_equal "[1, 0]", in_shop(<<~RUBY)
      require "gvl_coz/runtime/order_poller"
      busy = []
      count = -> { busy << ActiveRecord::Base.connection_pool.stat[:busy] }
      Rails.cache.define_singleton_method(:read) { |*| Product.count && count.call && nil }
      ActiveRecord::Base.connection_pool.release_connection
      GvlCoz.const_get(:OrderPoller).new(GvlCoz.config.with(orders: Rails.cache)).poll
      p count.call
    RUBY
  end

  def test_the_generator_writes_an_initializer_whose_every_line_works
    settings = in_shop(<<~RUBY, folder, env: { "IMAGE_TAG" => "v7" })
      require "rails/generators"
      Rails::Generators.invoke("gvl_coz:install", [], destination_root: ARGV.first)
      eval File.read("\#{ARGV.first}/config/initializers/gvl_coz.rb").gsub("# config.", "config.")
      p %i[mode segment every retain store release].map { GvlCoz.config.public_send(_1) }
    RUBY

    assert_equal %([:continuous, 20.0, 300.0, 268435456, :amazon, "v7"]), settings
  end
end
