# frozen_string_literal: true

require "socket"
require_relative "server_case"

# Real servers under `gvl_coz record`, with a supervisor that knows only the command's pid.
class WrapperCheck < ServerCase
  def wrapper = [*EXE, "record", "-o", File.join(folder, "out.gvlrec"), "--"]

  # As systemd does: the socket is descriptor 3, and LISTEN_PID is the process that it starts.
  def activated_puma(listener, manager)
    write("config.ru", 'run ->(_env) { [200, {}, ["hello"]] }')
    env = Shop::Bundles.environment(:without_gem).merge("LISTEN_FDS" => "1",
                                                        "NOTIFY_SOCKET" => manager.local_address.unix_path)
    own(Shop::Daemon.new(File.join(folder, "log"), env, "sh", "-c", 'LISTEN_PID=$$ exec "$@"', "sh", *wrapper,
                         "bundle", "exec", "puma", "-w", "1", "-b", "tcp://127.0.0.1:#{listener.addr[1]}",
                         chdir: folder, 3 => listener))
  end

  # Returns the pid that systemd would take the message to be from.
  def notified(manager, wanted)
    loop do
      manager.wait_readable(60) or flunk "#{wanted} never came"
      message, _sender, _flags, credentials = manager.recvmsg
      return credentials.data.unpack1("i") if message.include?(wanted)
    end
  end

  def test_puma_is_activated_by_its_socket_and_changes_its_workers
    listener = TCPServer.new("127.0.0.1", 0)
    manager = Addrinfo.unix(File.join(folder, "manager"), :DGRAM).bind.tap { _1.setsockopt(:SOCKET, :PASSCRED, true) }
    puma = activated_puma(listener, manager)

    assert_equal puma.pid, notified(manager, "READY=1")
    assert_match(/Activated tcp/, puma.log)
    assert_equal "hello", Shop::Web.new(puma, listener.addr[1], 1).get("/").body
    Process.kill("TTIN", puma.pid)
    added = await_log(puma, /(?<=Worker 1 \(PID: )\d+(?=\) booted)/).to_i
    Process.kill("TTOU", puma.pid)
    puma.await("the worker's end") { !File.exist?("/proc/#{added}") }
    puma.stop

    assert_equal [%w[0 1], puma.pid], [puma.log.scan(/Worker (\d) .* booted/).flatten, notified(manager, "STOPPING=1")]
    assert_match(/units: 1 at request/, puma.log)
  ensure
    [listener, manager].compact.each(&:close)
  end

  def test_sidekiq_goes_quiet_and_dumps_its_threads
    server = sidekiq(under: wrapper)
    await_log(server, /Running in ruby/)
    Process.kill("TSTP", server.pid)
    await_log(server, /Received TSTP, no longer accepting new work/)
    Process.kill("TTIN", server.pid)
    await_log(server, /Thread TID-/)

    assert_predicate server.stop, :success?
    assert_equal 1, server.log.scan("Received TSTP").size
  end
end
