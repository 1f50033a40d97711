# frozen_string_literal: true

namespace :test do
  desc "Build and install the gem in each way that users do, and use it"
  task(packaging: :compile) { run_tests(FileList["test/packaging/*_check.rb"]) }

  desc "Compile and link the extension for macOS, musl and Arm, with zig"
  task(cross_builds: :compile) { run_tests(["test/platforms/extension_check.rb"]) }

  desc "Run the C core's tests for musl and for Arm (needs qemu-user)"
  task(cross_core: :compile) { run_tests(["test/platforms/core_check.rb"]) }
end
