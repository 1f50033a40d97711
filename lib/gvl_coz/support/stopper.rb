# frozen_string_literal: true

module GvlCoz
  # A background thread's sleep, which a request to stop or the end of the duration cuts short.
  class Stopper
    def initialize(seconds)
      @deadline = seconds ? Clock.now + seconds : Float::INFINITY
      @requests = Thread::Queue.new
    end

    # Safe in a signal handler.
    def stop = @requests.close
    def stopped? = @requests.closed? || Clock.now >= @deadline
    def seconds_left = @deadline - Clock.now

    # Throws :stopped rather than sleep past the end. It returns early once it has served a request.
    def sleep(seconds)
      request = @requests.pop(timeout: [seconds, seconds_left].min.clamp(0.0..)) unless stopped?
      serve(request.first, request.last) if request
      throw :stopped if stopped?
    end

    # Has the sleeping thread run the block, and raises what that raises. False if the thread ended first.
    def ran?(&work)
      reply = Thread::Queue.new
      @requests << [work, reply]
      outcome = reply.pop
      outcome.is_a?(Exception) ? raise(outcome) : outcome == true
    rescue ClosedQueueError
      false
    end

    # The thread will sleep no more.
    def close
      stop
      @requests.pop&.last&.close until @requests.empty?
    end

    private

    def serve(work, reply)
      work.call
      reply << true
    rescue Error => e
      reply << e
    ensure
      reply.close
    end
  end
  private_constant :Stopper
end
