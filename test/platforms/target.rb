# frozen_string_literal: true

require "open3"

# Another system, as zig's C compiler knows it.
class Target
  ZIG = Open3.capture2(File.expand_path("../../bin/install-zig", __dir__)).then do |path, status|
    status.success? ? path.chomp : abort("zig could not be installed. It comes from conda-forge, with micromamba.")
  end
  ENV["ZIG_GLOBAL_CACHE_DIR"] = ENV["ZIG_LOCAL_CACHE_DIR"] = File.expand_path("../../cache", ZIG)

  # Unless told, zig adds checks for undefined behaviour, and spends a minute on building a static musl.
  def initialize(triple)
    @triple = triple
    @compiler = [ZIG, "cc", "-target", triple, "-fno-sanitize=undefined", *("-dynamic" if triple.end_with?("musl"))]
  end

  attr_reader :compiler

  def macos? = @triple.include?("macos")
end
