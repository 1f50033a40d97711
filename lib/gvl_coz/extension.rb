# frozen_string_literal: true

module GvlCoz
  # Loads the C core, or where that cannot run, a stand-in under which marks only run their blocks.
  module Extension
    def self.load
      return Platform.requirement unless Platform.suitable?

      # A checkout keeps one build for each Ruby; an installed gem has just the one.
      own_build = File.join(__dir__.to_s, RUBY_VERSION, "gvl_coz")
      require(Dir.exist?(File.dirname(own_build)) ? own_build : "gvl_coz/gvl_coz")
      Native.allow_stacks unless Platform.stack_problem
      nil
    rescue LoadError => e
      "gvl_coz's C extension did not load (#{e.message}); reinstall the gem, or run `rake compile` in a checkout"
    end

    PROBLEM = load.freeze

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
