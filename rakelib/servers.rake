# frozen_string_literal: true

namespace :test do
  desc "Test through real Puma, Sidekiq, PostgreSQL, Redis and Prometheus (TEST=file for one)"
  task servers: :compile do
    ruby "-e", 'require "./examples/shop/script/gems"; Shop::Gems::VARIANTS.each_key { Shop::Gems.environment(_1) }',
         verbose: false
    files = FileList[ENV.fetch("TEST", "test/servers/*_check.rb")].to_a
    side_by_side(files.partition { |file| file.include?("cluster") }) { |lane| run_tests(lane) }
  end
end
