# frozen_string_literal: true

desc "Switch modes at random under a hostile program (SECONDS=60, SEED=1)"
task(stress: :compile) { ruby "test/stress/run.rb", verbose: false }

namespace :stress do
  desc "Count the children that hang in Ruby 3.4's fork, with and without the gem (SECONDS=500)"
  task(forks: :compile) { ruby "test/stress/fork_control.rb", verbose: false }
end

namespace :test do
  desc "Run the slower checks that no mode harms a process (needs BUNDLE_WITH=safety)"
  task(safety: :compile) { run_tests(FileList["test/safety/*_check.rb"]) }
end

desc "Fuzz the readers, blame and replay (SECONDS=30, SEED=1; needs clang and its sanitizers)"
task fuzz: :compile do
  ruby "-Ilib", "test/fuzz/mutations.rb", verbose: false
  ruby "test/fuzz/run.rb", verbose: false
end

desc "Run the extension under valgrind (needs BUNDLE_WITH=safety)"
task memcheck: :compile do
  require "ruby_memcheck"
  # Ruby's own leaks at exit have our frames in their stacks, wherever a block runs inside a mark.
  configuration = RubyMemcheck::Configuration.new(
    binary_name: "gvl_coz", filter_all_errors: true, use_only_ruby_free_at_exit: false,
    valgrind_options: [*RubyMemcheck::Configuration::DEFAULT_VALGRIND_OPTIONS, "--fair-sched=yes"]
  )
  RubyMemcheck::TestTaskReporter.new(configuration).run_ruby_with_valgrind do
    unbundled = { "RUBYOPT" => nil, "RUBYLIB" => nil, "BUNDLER_SETUP" => nil }
    sh unbundled, configuration.command("-Ilib", "test/memcheck/tour.rb"), verbose: false
  end
end
