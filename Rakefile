# frozen_string_literal: true

require "rake/extensiontask"
require "rake/testtask"

Rake::ExtensionTask.new("gvl_coz") do |extension|
  extension.lib_dir = "lib/gvl_coz/#{RUBY_VERSION}"
  extension.source_pattern = "**/*.{c,h}"
end

Rake::TestTask.new(test: :compile) do |task|
  task.libs << "test"
  task.test_files = FileList["test/**/*_test.rb"]
end

BENCHMARKS = %w[overhead accuracy].freeze

namespace :bench do
  BENCHMARKS.each do |name|
    desc "Measure #{name} (FULL=1 for the long form)"
    task(name => :compile) { ruby "bench/#{name}.rb" }
  end
end

desc "Run the quick form of every benchmark"
task bench: BENCHMARKS.map { |name| "bench:#{name}" }

task default: :test
