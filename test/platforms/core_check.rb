# frozen_string_literal: true

require "test_helper"
require "support/c_core"
require_relative "target"

# The C core's tests, on another processor and on another C library.
class CoreCheck < GvlCozTest
  include CCore

  # From Debian's qemu-user and libc6-arm64-cross. A program for musl finds its own loader, from Debian's musl.
  LAUNCHERS = { "aarch64-linux-gnu" => %w[qemu-aarch64 -L /usr/aarch64-linux-gnu], "x86_64-linux-musl" => [] }.freeze

  LAUNCHERS.each do |triple, launcher|
    define_method(:"test_#{triple.tr("-", "_")}") do
      compiler = [*Target.new(triple).compiler, *FLAGS, "-g0", "-UNDEBUG"]
      objects = SOURCES.map { |source| "#{File.basename(source)}.o".tap { succeed(*compiler, "-c", source, "-o", _1) } }
      results = TESTS.to_h do |source|
        succeed(*compiler, source, *objects, "-lm", "-o", "test")
        [File.basename(source), execute(*launcher, "./test")]
      end

      refute_empty results
      assert_empty results.reject { |_name, result| result.status.success? }.transform_values(&:to_s)
    end
  end

  def time_limit = 400
end
