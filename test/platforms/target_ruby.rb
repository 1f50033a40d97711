# frozen_string_literal: true

require "fileutils"
require "open3"
require "rbconfig"

# As much of a Ruby for another system as mkmf needs. The public headers are this Ruby's, which are the same
# everywhere. Each header and function that they ask about is looked for on the target, and config.h claims no other.
class TargetRuby
  HEADERS = RbConfig::CONFIG.fetch("rubyhdrdir")
  CONFIG = File.join(RbConfig::CONFIG.fetch("rubyarchhdrdir"), "ruby/config.h")

  # Those that Ruby's configure script turns on for clang, and so for every extension on a Mac.
  WARNINGS = %w[-Wextra-tokens -Wdeprecated-declarations -Wdivision-by-zero -Wimplicit-function-declaration
                -Wimplicit-int -Wpointer-arith -Wshorten-64-to-32 -Wwrite-strings -Wold-style-definition
                -Wmissing-noreturn -Wunused-variable -Wmisleading-indentation -Wundef].freeze

  def initialize(target, folder)
    @target = target
    @folder = folder
    FileUtils.mkdir_p(File.join(folder, "ruby"))
  end

  # Returns a file for `ruby -r`, after which mkmf builds for the target.
  def prepare
    write("ruby/config.h", config)
    build_library
    write("target_rbconfig.rb", <<~RUBY)
      require "rbconfig"
      [RbConfig::CONFIG, RbConfig::MAKEFILE_CONFIG].each { |config| config.merge!(#{settings.inspect}.transform_values(&:dup)) }
    RUBY
  end

  private

  def write(name, text) = File.join(@folder, name).tap { |path| File.write(path, text) }
  def compile(*arguments) = Open3.capture2e(*@target.compiler, *arguments, chdir: @folder)
  def library = File.join(@folder, @target.macos? ? "libruby.dylib" : "libruby.so")

  def settings
    compiler = @target.compiler.join(" ")
    unused = %w[CPPFLAGS LDFLAGS LIBS MAINLIBS DLDLIBS RPATHFLAG LIBRUBYARG_STATIC].to_h { |name| [name, ""] }
    unused.merge("CC" => compiler, "CPP" => "#{compiler} -E", "LDSHARED" => "#{compiler} -shared",
                 "CFLAGS" => "-O0 -g0 #{WARNINGS.join(" ")}", "DLDFLAGS" => @target.macos? ? "" : "-Wl,-z,defs",
                 "LIBRUBYARG" => library, "LIBRUBYARG_SHARED" => library, "rubyarchhdrdir" => @folder,
                 "includedir" => @folder, "libdir" => @folder, "CROSS_COMPILING" => "yes")
  end

  # It has only the names, so that the linker can refuse a call that neither Ruby nor the system has.
  def build_library
    own = File.join(RbConfig::CONFIG.fetch("libdir"), RbConfig::CONFIG.fetch("LIBRUBY"))
    names = IO.popen(["nm", "-D", "--defined-only", File.extname(own) == ".a" ? RbConfig.ruby : own], &:read)
              .scan(/ ((?:rb|ruby|st)_\w+)$/).flatten
    output, status = compile("-shared", write("names.c", names.map { "void #{_1}(void) {}\n" }.join), "-o", library)
    raise output unless status.success?
  end

  def config
    sources = Dir.glob("ruby/**/*.h", base: HEADERS).map { |name| File.read(File.join(HEADERS, name)) }.join
    headers = sources.scan(/^#\s*if.*\b(HAVE_\w+_H)\b.*\n#\s*include <(\S+)>/).uniq.map do |macro, header|
      "#undef #{macro}\n#if __has_include(<#{header}>)\n#define #{macro} 1\n#endif\n"
    end
    asked_about = sources.scan(/\bHAVE_\w+/).to_set
    kept = File.readlines(CONFIG).reject { |line| line[/\A#define (HAVE_\w+)/, 1]&.then { !asked_about.include?(_1) } }
    [*kept, *headers, *functions].join
  end

  # Ruby declares a stand-in for each of these that the system lacks.
  def functions
    missing = File.read(File.join(HEADERS, "ruby/missing.h"))
    names = missing.scan(/^#ifn?def HAVE_(\w+)/).flatten.map(&:downcase).uniq.select { missing.match?(/\b#{_1}\(/) }
    calls = "#{names.map { "void #{_1}(void);" }.join} int main(void) { #{names.map { "#{_1}();" }.join} }"
    lacking = compile("-fno-builtin", "-w", write("calls.c", calls)).first.scan(/undefined symbol: _?(\w+)/).flatten
    names.map { "#undef HAVE_#{_1.upcase}\n" } + (names - lacking).map { "#define HAVE_#{_1.upcase} 1\n" }
  end
end
