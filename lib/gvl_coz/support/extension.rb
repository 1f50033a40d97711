# frozen_string_literal: true

require_relative "errors"
require_relative "namespaces"
require_relative "platform"

module GvlCoz
  # Loads the C core, or where that cannot run, a stand-in under which marks only run their blocks.
  module Extension
    def self.load
      return Platform.requirement unless Platform.suitable?

      # A checkout keeps one build for each Ruby; an installed gem has just the one.
      own_build = File.expand_path("../#{RUBY_VERSION}/gvl_coz", __dir__.to_s)
      require(Dir.exist?(File.dirname(own_build)) ? own_build : "gvl_coz/gvl_coz")
      Native.allow_stacks unless Platform.stack_problem
      nil
    rescue LoadError => e
      "gvl_coz's C extension did not load (#{e.message}); reinstall the gem, or run `rake compile` in a checkout"
    end

    PROBLEM = load.freeze

    # The folders from which another Ruby can load this very gem.
    def self.load_path
      built = $LOADED_FEATURES.grep(%r{/gvl_coz/gvl_coz\.\w+\z}).map { |path| File.dirname(path, 2) }
      [File.expand_path("../..", __dir__.to_s), *built].uniq
    end

    def self.require_support
      raise UnsupportedError, PROBLEM if PROBLEM
    end

    def self.require_main_ractor
      require_support
      raise UnsupportedError, "gvl_coz covers only the main Ractor" unless Ractor.current == Ractor.main
    end
  end

  require_relative "inert_native" if Extension::PROBLEM
  private_constant :Extension, :Native

  def self.supported?
    Extension::PROBLEM.nil?
  end
end
