# frozen_string_literal: true

require "fileutils"
require "rbconfig"

module Shop
  # Installs the shop's gems into the checkout's .toolchain/.
  module Bundles
    ROOT = File.expand_path("..", __dir__)
    HOME = File.join(ENV.fetch("GVL_COZ_TOOLCHAIN", File.expand_path("../../.toolchain", ROOT)), "shop-#{RUBY_VERSION}")
    VARIANTS = { newest: {}, oldest: { "SHOP_STACK" => "oldest" }, without_gem: { "SHOP_WITHOUT_GEM" => "1" } }.freeze
    UNBUNDLED = ENV.keys.grep(/\ABUNDLE|\ARUBYOPT\z|\ARUBYLIB\z|\AGEM_/).to_h { |name| [name, nil] }.freeze

    # The environment in which `bundle exec` finds them. Each variant has a lock file of its own.
    def self.environment(variant)
      (@environments ||= {})[variant] ||= begin
        gemfile = File.join(FileUtils.mkdir_p(File.join(HOME, variant.to_s)).first, "Gemfile")
        File.write(gemfile, "eval_gemfile #{File.join(ROOT, "Gemfile").dump}\n")
        UNBUNDLED.merge(VARIANTS.fetch(variant), "BUNDLE_GEMFILE" => gemfile, "BUNDLE_PATH" => HOME,
                                                 "BUNDLE_SILENCE_ROOT_WARNING" => "1").tap { |all| install(all) }
      end
    end

    def self.install(environment)
      return if system(environment, "bundle", "check", %i[out err] => File::NULL)

      warn "Installing the example app's gems..."
      system(environment, "bundle", "install", "--quiet", exception: true)
    end
  end
end
