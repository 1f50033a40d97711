# frozen_string_literal: true

require_relative "lib/gvl_coz/version"

Gem::Specification.new do |spec|
  spec.name = "gvl_coz"
  spec.version = GvlCoz::VERSION
  spec.authors = ["The gvl_coz maintainers"]
  spec.license = "MIT"
  spec.summary = "GVL timers and a causal profiler for threaded Ruby programs"
  spec.description = "Times every thread's use of the Global VM Lock, and runs experiments that predict " \
                     "what making each part of a program faster would do to its throughput and latency."
  spec.metadata["rubygems_mfa_required"] = "true"

  # Measuring needs CRuby 3.3. On older Rubies the gem installs, and its marks only run their blocks.
  spec.required_ruby_version = ">= 2.7"

  spec.files = Dir.glob(%w[exe/* lib/**/{*.rb,*.rake,*.tt,*.js,*.css,LICENSE} ext/**/{*.c,*.h,*.rb,depend}
                           sig/**/*.rbs docs/*.md monitoring/* README.md LICENSE], base: __dir__)
  spec.bindir = "exe"
  spec.executables = ["gvl_coz"]
  spec.extensions = ["ext/gvl_coz/extconf.rb"]
end
