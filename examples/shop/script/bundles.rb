# frozen_string_literal: true

require "fileutils"
require "rbconfig"

module Shop
  # Installs the shop's gems, or a benchmark's, into the checkout's .toolchain/.
  module Bundles
    ROOT = File.expand_path("..", __dir__)
    TOOLCHAIN = ENV.fetch("GVL_COZ_TOOLCHAIN", File.expand_path("../../.toolchain", ROOT))
    VARIANTS = { newest: {}, oldest: { "SHOP_STACK" => "oldest" }, without_gem: { "SHOP_WITHOUT_GEM" => "1" },
                 others: { "SHOP_STACK" => "others" }, continuous: { "SHOP_STACK" => "continuous" },
                 others_without_gem: { "SHOP_STACK" => "others", "SHOP_WITHOUT_GEM" => "1" } }.freeze
    UNBUNDLED = ENV.keys.grep(/\ABUNDLE|\ARUBYOPT\z|\ARUBYLIB\z|\AGEM_/).to_h { |name| [name, nil] }.freeze

    def self.environment(variant) = for_gemfile(File.join(ROOT, "Gemfile"), "shop", variant, VARIANTS.fetch(variant))

    # The environment in which `bundle exec` finds a Gemfile's gems. Each variant has a lock file of its own.
    def self.for_gemfile(source, name, variant, settings)
      (@environments ||= {})[[name, variant]] ||= begin
        gemfile = File.join(FileUtils.mkdir_p(File.join(home(name), variant.to_s)).first, "Gemfile")
        File.write(gemfile, "eval_gemfile #{source.dump}\n")
        UNBUNDLED.merge(settings, "BUNDLE_GEMFILE" => gemfile, "BUNDLE_PATH" => home(name),
                                  "BUNDLE_SILENCE_ROOT_WARNING" => "1").tap { |all| install(all, name) }
      end
    end

    def self.home(name) = File.join(TOOLCHAIN, "#{name}-#{RUBY_VERSION}")

    def self.install(environment, name)
      return if system(environment, "bundle", "check", %i[out err] => File::NULL)

      warn "Installing the gems for #{name}..."
      system(environment, "bundle", "install", "--quiet", exception: true)
    end
  end
end
