# frozen_string_literal: true

require_relative "../relay"
require_relative "../../examples/shop/script/bundles"

module RealBench
  # Solidus, built from released gems into .toolchain/, with PostgreSQL behind a relay.
  class Solidus < Shop::Services
    HOME = Shop::Bundles.home("solidus")
    APP = File.join(HOME, "app")
    DUMP = File.join(HOME, "seeded.sql")
    NEW = %w[--database=postgresql --skip-bundle --skip-git --skip-docker --skip-kamal --skip-solid --skip-thruster
             --skip-ci --skip-rubocop --skip-brakeman --skip-test --skip-javascript --skip-hotwire --skip-bootsnap
             --skip-action-cable --skip-action-mailbox --skip-action-text --skip-asset-pipeline].freeze
    INSTALL = %w[--auto-accept --frontend=none --authentication=none --payment-method=none --no-admin-preview
                 --mount-point=/ --no-seed --no-sample].freeze

    # Seconds that the relay adds to each query.
    FAR = 0.003
    NEAR = 0.0005

    attr_reader :relay

    # The line of Active Record that every query goes through, as a target.
    def self.query_wait
      file = "active_record/connection_adapters/abstract/database_statements.rb"
      lines = File.readlines(Dir[File.join(HOME, "ruby/*/gems/activerecord-*/lib", file)].fetch(0))
      "wait:#{file}:#{lines.index { |line| line.match?(/^\s+(\w+ = )?perform_query\(/) } + 1}"
    end

    def start
      super
      @relay = Bench::Relay.new(self, database_port, 0)
      File.exist?(DUMP) ? sql("-f", DUMP) || raise("#{DUMP} did not load") : build

      overlay
      sql("-c", "ANALYZE")
    end

    def app(pg_version, *command, env:)
      spawn(command.first, environment(pg_version).merge(env), "bundle", "exec", *command, chdir: APP)
    end

    private

    def environment(pg_version = "1.6")
      Shop::Bundles.for_gemfile(File.join(__dir__, "Gemfile"), "solidus", "pg-#{pg_version}", { "PG" => pg_version })
                   .merge("RAILS_ENV" => "production", "SECRET_KEY_BASE" => password, "REDIS_URL" => redis_url,
                          "DATABASE_URL" => database_url(relay.address))
    end

    def build
      warn "Building Solidus..."
      FileUtils.rm_rf(APP)
      run("rails", "new", APP, *NEW, chdir: folder)
      FileUtils.cp(File.join(__dir__, "overlay/config/database.yml"), File.join(APP, "config"))
      FileUtils.mkdir_p(File.join(APP, "app/assets/config"))
      File.write(File.join(APP, "app/assets/config/manifest.js"), "")
      File.write(File.join(APP, "config/initializers/plain_http.rb"),
                 "Rails.application.config.force_ssl = Rails.application.config.assume_ssl = false\n")
      run("rails", "generate", "solidus:install", *INSTALL)
      overlay
      run("rails", "db:seed", "assets:precompile")
      system(Solidus.program("pg_dump"), "-f", DUMP, database_url, exception: true)
    end

    def overlay = FileUtils.cp_r(File.join(__dir__, "overlay/."), APP)

    def run(*command, chdir: APP)
      output, status = Open3.capture2e(environment, "timeout", "1200", "bundle", "exec", *command, chdir:)
      raise "#{command.join(" ")} failed:\n#{output.lines.last(30).join}" unless status.success?
    end
  end
end
