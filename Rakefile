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

task default: :test
