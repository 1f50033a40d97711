# frozen_string_literal: true

require "test_helper"

class InstallingCheck < GvlCozTest
  APP = <<~RUBY
    require "gvl_coz"
    abort "loaded from the checkout" if $LOADED_FEATURES.any? { |path| path.start_with?(ARGV[0]) }
    abort "no header" unless File.exist?(File.join(GvlCoz.include_dir, "gvl_coz.h"))
    Array.new(4) { Thread.new { loop { GvlCoz.latency(:job) { GvlCoz.region(:db) { sleep 0.02 } } } } }
  RUBY
  RUN = %w[run -o app.jsonl --until-settled --duration 45 --].freeze

  INERT_APP = <<~RUBY
    require "gvl_coz"
    unit = GvlCoz.begin_unit(:job)
    unit.label = "label"
    p [GvlCoz.supported?, GvlCoz.running?, GvlCoz.stop, GvlCoz.progress(:job), unit.finish]
    p [GvlCoz.latency(:job, label: "label") { 1 }, GvlCoz.region(:db) { 2 }, GvlCoz.idle { 3 }]
    %i[start measure profile start_profile snapshot thread_stats].each do |name|
      GvlCoz.public_send(name) { nil }
    rescue GvlCoz::UnsupportedError => e
      puts e.message
    end
  RUBY

  def time_limit = 240
  def home = File.join(folder, "gems")
  def isolated = { "GEM_HOME" => home, "GEM_PATH" => home, "MAKEFLAGS" => "-j2" }
  def tool(name, ruby = RbConfig.ruby) = [ruby, File.join(File.dirname(ruby), name)]

  # RubyGems cannot build an extension under a path with spaces.
  def folder = @folder ||= Dir.mktmpdir("gvl_coz")

  def test_the_built_gem_runs_the_main_job
    install_gem(RbConfig.ruby)

    assert_equal 2, Dir.glob("gems/gvl_coz-*/lib/**/{tasks.rake,initializer.rb.tt}", base: home).size
    assert_main_job succeed(RbConfig.ruby, "#{home}/bin/gvl_coz", *RUN, RbConfig.ruby, *app, env: isolated)
    assert_equal 2, Dir.glob("gems/*/monitoring/{alerts.yml,dashboard.json}", base: home).size
  end

  def test_a_gemfile_with_a_git_url_runs_the_main_job
    write("Gemfile", "gem 'gvl_coz', git: 'file://#{repository}'\n")
    unoptimised = { "MAKEFLAGS" => "-j2 CFLAGS=-fPIC" } # The built gem's test has the real flags.
    succeed(*tool("bundle"), "install", env: isolated.merge(unoptimised), limit: 120)

    assert_main_job succeed(*tool("bundle"), "exec", "gvl_coz", *RUN, *tool("bundle"), "exec", "ruby", *app,
                            env: isolated)
  end

  def test_on_an_older_ruby_it_installs_and_stays_out_of_the_way
    ruby = older_ruby or skip "no Ruby before 3.3 on PATH"
    install_gem(ruby)
    state, values, *errors = succeed(ruby, "-w", "-e", INERT_APP, env: isolated).out.lines(chomp: true)

    assert_equal ["[false, false, nil, nil, nil]", "[1, 2, 3]"], [state, values]
    assert_equal 6, errors.grep(/needs CRuby 3\.3 or newer/).size
    assert_match(/needs CRuby 3\.3/, execute(ruby, "#{home}/bin/gvl_coz", "run", "--", "true", env: isolated).err)
  end

  private

  def app = [write("app.rb", APP + await_profile("app.jsonl")), File.join(ROOT, "lib")]
  def assert_main_job(result) = assert_match(/^If region:db ran in half the time.*^Threads/m, result.err)

  def install_gem(ruby)
    succeed(*tool("gem"), "build", "gvl_coz.gemspec", "--output", File.join(folder, "built.gem"), chdir: ROOT)
    succeed(*tool("gem", ruby), "install", "--local", "--no-document", "--install-dir", home, "built.gem",
            env: isolated, limit: 120)
  end

  def repository
    File.join(folder, "repository").tap do |path|
      Dir.chdir(ROOT) do
        [*Gem::Specification.load("gvl_coz.gemspec").files, "gvl_coz.gemspec"].each do |file|
          FileUtils.mkdir_p(File.dirname(File.join(path, file)))
          FileUtils.cp(file, File.join(path, file), preserve: true)
        end
      end
      succeed("sh", "-c",
              "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm Add",
              chdir: path)
    end
  end

  def older_ruby
    ENV.fetch("PATH").split(File::PATH_SEPARATOR).map { |directory| File.join(directory, "ruby") }.find do |ruby|
      File.executable?(ruby) && execute(ruby, "-e", "exit RUBY_VERSION.between?('2.7', '3.3')").status.success?
    end
  end
end
