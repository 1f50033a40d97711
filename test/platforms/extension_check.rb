# frozen_string_literal: true

require "test_helper"
require_relative "target"
require_relative "target_ruby"

# The whole extension, from extconf.rb to the linked library, for systems that cannot run here.
class ExtensionCheck < GvlCozTest
  # `mrs xN, tpidr_el0`, whose last five bits name the register.
  READS_THREAD_POINTER = 0xd53bd040

  def time_limit = 400

  def test_macos_on_apple_silicon
    features = build("aarch64-macos.12.0")
    instructions = File.binread(File.join(folder, "hook.o")).unpack("L<*")

    refute_includes features, "HAVE_PTHREAD_CONDATTR_SETCLOCK"
    assert instructions.none? { _1 & ~31 == READS_THREAD_POINTER }, "on macOS, that register is not a thread's own"
  end

  %w[x86_64-linux-musl aarch64-linux-musl aarch64-linux-gnu].each do |triple|
    define_method(:"test_#{triple.tr("-", "_")}") do
      assert_empty %w[HAVE_PTHREAD_CONDATTR_SETCLOCK HAVE_STRUCT_TCP_INFO_TCPI_DATA_SEGS_OUT] - build(triple)
    end
  end

  private

  # Returns the features that extconf.rb found.
  def build(triple)
    folder = @folder = Dir.mktmpdir("gvl_coz") # A Makefile cannot have spaces in its paths.
    ruby = TargetRuby.new(Target.new(triple), File.join(folder, "target")).prepare
    configured = execute(RbConfig.ruby, "-r#{ruby}", "#{ROOT}/ext/gvl_coz/extconf.rb",
                         env: { "GVL_COZ_STRICT_BUILD" => "1" }, limit: time_limit)
    assert_predicate configured.status, :success?, -> { "#{configured}#{File.read(File.join(folder, "mkmf.log"))}" }
    makefile = File.read(File.join(folder, "Makefile"))

    assert_empty %w[-Wall -Wextra -Werror] - makefile[/^CFLAGS\s*=(.*)/, 1].split
    succeed("make", "--silent", "--keep-going", "ECHO=@:", limit: time_limit)
    makefile.scan(/-D(HAVE_\w+)/).flatten.tap { |features| puts "#{triple}: #{features.join(" ")}" }
  end
end
