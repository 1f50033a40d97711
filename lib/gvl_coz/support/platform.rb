# frozen_string_literal: true

module GvlCoz
  # Which Rubies can run the C core. The build and the library both ask.
  module Platform
    OLDEST_RUBY = [3, 3].freeze

    def self.suitable?
      RUBY_ENGINE == "ruby" && at_least?(*OLDEST_RUBY) && !RUBY_PLATFORM.match?(/mswin|mingw|wasi/)
    end

    def self.at_least?(*version)
      (RUBY_VERSION.split(".").map(&:to_i) <=> version) != -1
    end

    def self.stack_problem
      return if at_least?(3, 3, 4)

      "reading stacks in a signal handler can crash Ruby before 3.3.4, and this is #{RUBY_VERSION}"
    end

    def self.requirement
      "gvl_coz needs CRuby #{OLDEST_RUBY.join(".")} or newer on a system with pthreads, " \
        "and this is #{RUBY_ENGINE} #{RUBY_VERSION} on #{RUBY_PLATFORM}"
    end
  end
  private_constant :Platform
end
