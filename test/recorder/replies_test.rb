# frozen_string_literal: true

require "test_helper"
require "socket"

# Real sockets, whose replies arrive while their threads wait for a full GVL.
# Lane: alone
class RepliesTest < GvlCozTest
  SERVER = <<~RUBY
    ARGV.map { |number| IO.new(Integer(number), "r+") }.map do |io|
      Thread.new { sleep(0.004) && io.syswrite(".") while (io.getc rescue nil) }
    end.each(&:join)
  RUBY

  def test_replies_on_tcp_sockets_are_timed
    TCPServer.open("127.0.0.1", 0) do |listener|
      check_real_replies(Array.new(8) { [TCPSocket.new("127.0.0.1", listener.addr[1]), listener.accept] })
    end
  end

  def test_replies_on_unix_sockets_are_timed = check_real_replies(Array.new(8) { UNIXSocket.pair })

  private

  def serve(sockets)
    server = spawn(RbConfig.ruby, "--disable-gems", "-e", SERVER, *sockets.map { _1.fileno.to_s },
                   sockets.to_h { [_1, _1] })
    sockets.each(&:close)
    yield
  ensure
    stop_threads
    Process.kill(:KILL, server) && Process.wait(server) if server
  end

  def ask(socket) = socket.write("?") && socket.read(1)

  # Alone, a thread would spend 4 ms of every 6 waiting for its reply.
  def check_real_replies(pairs)
    skip "replies are timed on Linux only" unless RUBY_PLATFORM.include?("linux")
    ours, theirs = pairs.transpose
    prediction = serve(theirs) do
      ask(ours.first)
      ours.each { |socket| workers(1) { GvlCoz.latency(:job) { ask(socket) && spin_for(0.002) } } }
      GvlCoz.record { sleep 1.5 }.what_if(threads: 1)
    end

    assert_in_delta(-0.66, prediction.throughput.change || flunk(prediction.reason), 0.16)
  ensure
    ours&.each(&:close)
  end
end
