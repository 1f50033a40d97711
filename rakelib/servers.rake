# frozen_string_literal: true

desc "Install the example app's gems, for each version of Rails that is tested"
task :shop_gems do
  require_relative "../examples/shop/script/bundles"
  Shop::Bundles::VARIANTS.each_key { |variant| Shop::Bundles.environment(variant) }
end

namespace :test do
  desc "Test through real web servers, job runners, PostgreSQL, Redis and Prometheus (TEST=file for one)"
  task servers: %i[compile shop_gems] do
    files = FileList[ENV.fetch("TEST", "test/servers/*_check.rb")].to_a
    side_by_side(files.partition { |file| file.match?(/cluster|continuous|web/) }) { |lane| run_tests(lane) }
  end
end

desc "Load the example app while its modes change (SECONDS=1200), then kill it and take its disk away"
task soak: :compile do
  FileList[ENV.fetch("TEST", "test/soak/*.rb")].each { |file| run_tests([file]) }
end
