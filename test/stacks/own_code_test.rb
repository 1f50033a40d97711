# frozen_string_literal: true

require "test_helper"
require "gvl_coz/stacks/scope"
require "support/made_up_app"

# Whose code is whose, and what it is called, going by nothing but a recording's paths and names.
class OwnCodeTest < GvlCozTest
  GEMS = "/usr/local/bundle/gems"
  FOLDERS = { "root" => "/app/", "ours" => "/gem", "foreign" => ["/ruby/"], "app" => true }.freeze
  SERVER = ["Puma::Server#run #{GEMS}/puma-8.0.2/lib/puma/server.rb:9",
            "Rack::Head#call #{GEMS}/rack-3.1.0/lib/rack/head.rb:4"].freeze
  RAILS = [*SERVER, "ActionController::Metal#dispatch #{GEMS}/actionpack-8.0.5/lib/metal.rb:7"].freeze
  VIEW = "solidus_api-4.8.0/app/views/spree/_row.json.jbuilder"

  def scope(globs = nil) = GvlCoz.const_get(:Scope).new(globs, FOLDERS)

  # Each stack runs for 4 ms of every unit.
  def recording(*stacks)
    steps = [*stacks.map { |stack| [:run, 4, *stack] }, [:wait, 0.1, *stacks.first]]
    GvlCoz::Recording.load(write("app.gvlrec", MadeUpApp.new(seconds: 3).threads(1, { nil => steps }).to_s))
  end

  def targets(...) = recording(...).ranking.map(&:target).sort

  def test_an_engines_app_folder_is_the_users_wherever_it_is_installed
    own = ["#{GEMS}/#{VIEW}", "/app/vendor/bundle/ruby/3.4.0/gems/spree-5.0.0.rc1/app/finders/find.rb",
           "/ruby/gems/3.4.0/bundler/gems/solidus-0a1b2c3d4e5f/core/app/models/order.rb",
           "/rvm/gems/ruby-3.4.8/gems/rails-blog-1.0.0/app/models/post.rb", "/srv/billing/app/models/bill.rb"]
    others = %w[activestorage-8.0.5/app/models/blob.rb turbo-rails-2.0.1/app/helpers/frames.rb rack-3.1.0/lib/rack.rb
                solid_queue-1.1.0/app/models/job.rb hanami-2.2.0/lib/app/x/y.rb rails-0a1b2c/actiontext/app/models/x.rb
                solidus_api-4.8.0/lib/spree/api.rb].map { |path| "#{GEMS}/#{path}" } + ["/srv/app/x/app.rb"]

    assert_equal(own, (own + others).select { |path| scope.include?(path) })
    assert_empty(own.select { |path| scope(["lib"]).include?(path) })
  end

  def test_a_gems_file_has_a_short_path_which_a_scope_may_use
    [GEMS, "/app/vendor/bundle/ruby/3.4.0/gems", "/rvm/gems/ruby-3.4.8/gems", "/h\xE9/gems"].each do |home|
      assert_equal VIEW, scope.shorten("#{home}/#{VIEW}")
    end
    %w[solidus_* vendor/bundle].each { |glob| assert_includes scope([glob]), "/app/vendor/bundle/gems/#{VIEW}" }
  end

  def test_candidates_are_in_engines_and_in_the_lib_of_one_with_models
    action = [*RAILS, "Api#index #{GEMS}/solidus_api-4.8.0/app/controllers/api.rb:3"]
    order = [*action, "Order#total #{GEMS}/solidus_core-4.8.0/app/models/order.rb:5"]
    found = targets([*action, "#<Class>#__gems_row_json_jbuilder___123_456 #{GEMS}/#{VIEW}:2"],
                    [*order, "Money#to_s #{GEMS}/solidus_core-4.8.0/lib/spree/money.rb:8"],
                    [*action, "Responder#call #{GEMS}/solidus_api-4.8.0/lib/responder.rb:8"])

    assert_equal ["method:Money#to_s", "method:#{VIEW}"], found
  end

  def test_a_program_that_is_one_gem_has_candidates_in_it
    work = %w[parse check].map do |name|
      ["Lint#run #{GEMS}/lint-1.0.0/lib/run.rb:3", "Lint##{name} #{GEMS}/lint-1.0.0/lib/#{name}.rb:4"]
    end

    [[], SERVER, ["Object#main main.rb:1"]].each do |start|
      assert_equal %w[method:Lint#check method:Lint#parse], targets(*work.map { |stack| start + stack })
    end
    assert_equal(%w[line:main.rb:1 line:main.rb:2],
                 targets(*work.each_with_index.map { |stack, place| ["Object#main main.rb:#{place + 1}", *stack] }))
  end

  def test_a_driver_that_one_line_calls_is_not_the_program
    driver = ["Object#author main.rb:3", "Lite#execute #{GEMS}/lite-1.0.0/lib/lite.rb:3"]

    assert_equal ["method:Object#author"], targets(driver, *([[*driver, "Lite::Statement#step"]] * 3))
  end

  def test_names_are_the_same_in_every_process_and_released_spellings_still_work
    template = "#{GEMS}/#{VIEW}"
    made = recording(["#<Module:0x00007f01>#price a.rb:2"], ["#<Class:0x00007f02>#_row___12_34 #{template}:2"],
                     ["Tilt::CompiledTemplates#__tilt_1240 views/a.haml:2"])

    assert_equal ["method:#<Module>#price", "method:#{VIEW}", "method:views/a.haml"], made.ranking.map(&:target).sort
    ["method:#<Module:0x00007f01>#price", "method:#{template}", "line:#{template}:2", "line:#{VIEW}:2"].each do |target|
      assert_in_delta 0.2, made.what_if(speedup: { target => 0.5 }).throughput.change, 0.03, target
    end
  end

  def test_a_stored_block_is_not_its_methods_work
    callback = [*RAILS, "BasicObject#instance_exec", "Shop.boot boot.rb:5"]
    made = recording([*callback, "Array#each", "Shop.boot boot.rb:6"], [*RAILS, "boot boot.rb:9"],
                     [*RAILS, "Shop#list shop.rb:2", "BasicObject#instance_exec", "Shop#list shop.rb:3"])

    assert_equal %w[line:boot.rb:6 method:Shop#list method:block@boot.rb:1], made.ranking.map(&:target).sort
    assert_in_delta 0.2, made.what_if(speedup: { "method:Shop.boot" => 0.5 }).throughput.change, 0.03
  end
end
