# frozen_string_literal: true

require_relative "../../lib/gvl_coz/support/platform"

unless GvlCoz.const_get(:Platform).suitable?
  # The gem still installs, so that one Gemfile serves every Ruby.
  File.write("Makefile", "all install clean:\n\t@:\n")
  return
end

require "mkmf"

# mkmf finds a source by its name alone, so no two folders may have files of one name.
sources = Dir.glob("**/*.c", base: __dir__)
$srcs = sources.map { |path| File.basename(path) }
folders = sources.map { |path| File.dirname(path) }.uniq - ["."]
$VPATH.concat(folders.map { |folder| "$(srcdir)/#{folder}" })
$headers = Dir.glob("**/*.h", base: __dir__).map { |path| "$(srcdir)/#{path}" }

have_func("pthread_condattr_setclock", "pthread.h")
$defs << "-DHAVE_THREAD_POINTER" if try_link("int main(void) { return !__builtin_thread_pointer(); }")
have_struct_member("struct tcp_info", "tcpi_data_segs_out", "linux/tcp.h") if have_const("SO_MEMINFO", "sys/socket.h")
have_func("dl_iterate_phdr", "link.h")
# Only its header: the library is opened at run time, if C stacks are asked for.
have_header("libunwind.h") if enable_config("libunwind", true)
append_cflags(["-std=gnu11", "-fvisibility=hidden", "-Wall", "-Wextra -Wno-unused-parameter"])
append_cflags("-fno-jump-tables") # An indirect jump in the hook costs more than its few comparisons.
append_cflags("-Werror") if ENV["GVL_COZ_STRICT_BUILD"]

create_makefile("gvl_coz/gvl_coz")
