# frozen_string_literal: true

require_relative "../support/stopper"

module GvlCoz
  # The life of a profile or a recording, and its background thread. Whatever happens there, the program goes on.
  #
  # Its worker is called in this order: `open` and `started` by the thread that starts it; `run`, `conclude`, after any
  # fault `give_up`, and always `close` by the background thread; and `halt` by a thread that ends it early.
  # If it fails to start, the thread that started it calls `close`.
  class Lifecycle
    attr_reader :worker, :stopper

    def initialize(worker, automatic:)
      @worker = worker
      @automatic = automatic
      @pid = Process.pid
      @stopper = Stopper.new(worker.time_limit)
      Thread.handle_interrupt(Object => :never) { launch }
      worker.started(@thread)
    end

    def running? = Process.pid == @pid && @thread.alive?

    # Whether a mode or a command started it. It then gives way to one of the program's own.
    def automatic? = @automatic

    # Safe in a signal handler. With a limit, it waits only so many seconds.
    def finish(limit = nil)
      return unless running?

      worker.halt { stopper.stop }
      @thread.await(limit)
      nil
    end

    private

    def launch
      worker.open
      @thread = BackgroundThread.new(worker.thread_name) { work }
    rescue StandardError
      worker.close
      raise
    end

    # The thread inherits `launch`'s mask, so a kill lands only where the ensure can follow it.
    def work
      begin
        Thread.handle_interrupt(Object => :immediate) { catch(:stopped) { worker.run(stopper) } }
      ensure
        worker.conclude
      end
    rescue StandardError => e
      worker.give_up(e)
    ensure
      worker.close
      stopper.close
    end
  end
  private_constant :Lifecycle
end
