# frozen_string_literal: true

require "pty"
require "socket"
require "test_helper"

# Lane: sleeping

# `run` and `record` stand between a program and its shell or supervisor, and neither should be able to tell.
class WrapperTest < GvlCozTest
  SIGNALS = %w[HUP INT QUIT TERM USR1 USR2 TSTP TTIN TTOU CONT WINCH URG].freeze
  WRAPPER = [RbConfig.ruby, "#{ROOT}/exe/gvl_coz", "record", "-o", "out.gvlrec", "--"].freeze

  # It names each signal that it gets. Ours come in order, so it ends at an ALRM that follows them.
  # A trap that calls `puts` raises if it interrupted another.
  def listener(signals = SIGNALS)
    [RbConfig.ruby, "--disable-gems", "-e", <<~RUBY]
      #{signals}.each { |name| trap(name) { $stdout.syswrite("\#{name}\\n") } }
      trap("ALRM") { exit 3 }
      $stdout.syswrite("pid \#{$$}\\n")
      sleep
    RUBY
  end

  def time_limit = 40
  def state(pid) = `ps -o stat= -p #{pid}`[0]

  # Yields the wrapper's pid, which is also its group's, the program's, and the program's output.
  def rest_after(*command)
    result = execute(*command) do |pid, output|
      yield pid, output.gets[/\d+/].to_i, output
      Process.kill("ALRM", pid)
    end

    assert_equal 3, result.status.exitstatus, result
    result.out
  end

  def test_each_signal_arrives_once_whether_it_was_for_the_wrapper_or_for_its_group
    rest = rest_after(*WRAPPER, *listener) do |pid, _program, output|
      SIGNALS.product([pid, -pid]).each do |name, target|
        Process.kill(name, target)

        assert_equal name, output.gets.chomp
      end
    end

    assert_empty rest
  end

  def test_the_wrapper_stops_and_goes_on_with_the_program
    rest = rest_after(*WRAPPER, *listener(%w[CONT])) do |pid, program, output|
      continuing_alone = File.exist?("/proc/self/stat") ? [["STOP", program, program]] : []
      [["TSTP", pid, pid], ["TTIN", -pid, -pid], *continuing_alone].each do |name, stopped, continued|
        Process.kill(name, stopped)
        wait_until { [state(pid), state(program)] == %w[T T] }
        Process.kill("CONT", continued)

        assert_equal "CONT", output.gets.chomp
        wait_until { state(pid) != "T" }
      end
    end

    assert_empty rest
  end

  def test_ctrl_z_and_fg_in_a_shell
    write("job.sh", "exec #{(WRAPPER + listener(%w[CONT INT])).map { "'#{_1}'" }.join(" ")}")
    env = UNBUNDLED.merge("TERM" => "dumb", "PS1" => "ready> ", "HISTFILE" => "")
    PTY.spawn(env, "bash", "--norc", "-i", chdir: folder) do |screen, keyboard, shell|
      type = lambda do |keys, pattern|
        keyboard.write(keys)
        (+"").tap { |shown| shown << screen.readpartial(4096) until shown.match?(pattern) }
      end
      program = type.call("sh job.sh\n", /pid \d+\r/)[/pid (\d+)/, 1].to_i
      type.call("\C-z", /Stopped.*ready> /m)

      assert_equal "T", state(program)
      shown = type.call("fg\n", /CONT\r/) + type.call("\C-c", /INT\r/)
      Process.kill("ALRM", Process.getpgid(program))
      shown += type.call("echo status $?; exit\n", /status \d/)

      assert_equal ["CONT", "INT", "status 3"], shown.scan(/CONT|INT|status \d/)
    ensure
      Process.kill("HUP", shell) && Process.wait(shell)
    end
  end

  def test_a_size_limit_and_ignored_signals_are_the_programs_own_affair
    probe = 'print %w[XFSZ HUP TERM].map { trap(_1, "DEFAULT") == "IGNORE" }; exit 3'
    { "" => "[false, false, false]", "trap '' XFSZ HUP;" => "[true, true, false]" }.each do |before, expected|
      write("log", "x" * 5000)
      limited = "#{before} ulimit -f 4; exec \"$@\" 2>>log"
      result = execute("sh", "-c", limited, "sh", *WRAPPER, RbConfig.ruby, "-e", probe)

      assert_equal [expected, 3], [result.out, result.status.exitstatus]
    end
  end

  def test_sockets_and_the_watchdog_are_handed_on_only_if_they_were_ours
    probe = 'print ENV.values_at("LISTEN_PID", "WATCHDOG_PID").map { _1 == $$.to_s }, IO.new(3).read'
    activate = 'LISTEN_PID=$$ WATCHDOG_PID=1 LISTEN_FDS=1 exec "$@" 3<given'
    write("given", " inherited")
    activated = execute("sh", "-c", activate, "sh", *WRAPPER, RbConfig.ruby, "-e", probe)

    assert_equal "[true, false] inherited", activated.out
    missing = execute("sh", "-c", activate, "sh", *WRAPPER, "no-such-command")

    assert_equal [127, "gvl_coz: cannot run no-such-command: No such file or directory\n"],
                 [missing.status.exitstatus, missing.err]
  end
end
