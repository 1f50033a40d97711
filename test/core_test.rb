# frozen_string_literal: true

require "test_helper"
require "support/c_core"

# The C that needs no Ruby has tests in C, on a made-up clock. They run under sanitizers where there are any.
class CoreTest < GvlCozTest
  include CCore

  OBJECTS = {} # rubocop:disable Style/MutableConstant -- the core is compiled once for each set of sanitizers

  TESTS.each do |source|
    define_method(:"test_#{File.basename(source, "_test.c")}") { check(source, "address,undefined", SOURCES) }
  end

  %w[hook_list event_buffer].each do |name|
    define_method(:"test_#{name}_has_no_data_race") do
      check(File.join(__dir__, "core/#{name}_test.c"), "thread", Dir["#{EXTENSION}/core/*.c"])
    end
  end

  private

  def check(source, sanitizers, core)
    sanitize = ["-fsanitize=#{sanitizers}", "-fno-sanitize-recover=all"]
    sanitize = [] unless usable?(sanitize)
    succeed("cc", *FLAGS, *sanitize, source, *objects(sanitize, core), "-lm", "-o", "test")
    succeed(*launcher, "./test")
  end

  def objects(sanitize, core)
    OBJECTS[[sanitize, core]] ||= Dir.mktmpdir("gvl_coz").then do |chdir|
      Minitest.after_run { FileUtils.remove_entry(chdir) }
      succeed("cc", *FLAGS, *sanitize, "-c", *core, chdir:)
      Dir["#{chdir}/*.o"]
    end
  end

  def usable?(sanitize)
    write("probe.c", "int main(void) { return 0; }")
    usable = execute("cc", *sanitize, "probe.c", "-o",
                     "probe").status.success? && execute(*launcher, "./probe").status.success?
    flunk "#{sanitize.first} does not work here" if ENV["CI"] && !usable
    usable
  end

  # Older sanitizers crash at random under a recent kernel's address randomisation.
  def launcher
    @launcher ||= system("setarch", "-R", "true", %i[out err] => File::NULL) ? %w[setarch -R] : []
  end
end
