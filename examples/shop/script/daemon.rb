# frozen_string_literal: true

require "socket"

module Shop
  # A process group of our own, whose output goes to a file.
  class Daemon
    attr_reader :pid, :log_path

    def self.free_port = TCPServer.open("127.0.0.1", 0) { |server| server.addr[1] }

    def initialize(log_path, environment, *command, **options)
      @log_path = log_path
      @pid = Process.spawn(environment, *command, in: File::NULL, %i[out err] => [log_path, "a"], pgroup: true,
                                                  **options)
      @waiter = Process.detach(@pid)
    end

    def log = File.read(log_path, encoding: Encoding::UTF_8).scrub
    def alive? = @waiter.alive?

    # Returns the block's first true value.
    def await(what, limit: 90)
      deadline = Time.now + limit
      loop do
        ended = !alive?
        value = yield
        return value if value
        raise "gave up waiting for #{what}:\n#{log.lines.last(30).join}" if ended || Time.now > deadline

        sleep 0.05
      end
    end

    # Returns its status.
    def stop(signal = :TERM)
      signal(signal, pid) if alive?
      @waiter.join(30)
      signal(:KILL, -pid)
      @waiter.value
    end

    private

    def signal(name, target)
      Process.kill(name, target)
    rescue Errno::ESRCH
      nil
    end
  end
end
