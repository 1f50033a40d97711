# frozen_string_literal: true

module GvlCoz
  # A thread of ours. A program that joins every thread in Thread.list must not wait for it.
  class BackgroundThread < Thread
    PREFIX = "gvl_coz"

    def self.named?(name) = name.to_s.b.start_with?(PREFIX)

    # Runs the block in a thread of its own, and waits for it. No timeout can interrupt it halfway there, and it may
    # take a lock where a signal handler may not.
    def self.apart(name)
      failure = nil #: Exception?
      new(name) do
        yield
      rescue StandardError, ScriptError => e
        failure = e
      end.await
      failure&.then { |error| raise error }
    end

    # A thread inherits its maker's mask, and one that cannot be killed would keep the process from ending.
    def self.killable(name, &work) = new(name) { Thread.handle_interrupt(Object => :immediate) { work.call } }

    # For any long loop. A thread of ours must not keep the program's threads waiting for a whole timeslice.
    def self.give_way
      Native.pass_if_due if Thread.current.is_a?(BackgroundThread)
    end

    # While the block runs, the program's threads take very short turns, so that ours soon get the GVL.
    def self.hurry(&) = Native.hurry(BackgroundThread, &)

    # Puma warns of threads that are running when it forks, unless they say that they allow for it.
    def initialize(name, &)
      super(&)
      self.name = name
      thread_variable_set(:fork_safe, true)
    end

    alias await join

    def join(_limit = nil) = self
    def value = nil
  end
  private_constant :BackgroundThread
end
