# frozen_string_literal: true

module GvlCoz
  # Who wants the process followed, such as :mode, :profile or :recording. The C core's hooks, the marks and the
  # subscriptions to Rails' events are each on for as long as any holder needs them.
  module Holds
    @holders = []
    @events = {}
    @lock = Thread::Mutex.new

    class << self
      # The block asks the C core, and returns why it cannot, or nil.
      def take(holder, marks: true)
        problem = yield
        raise Error, problem if problem

        @holders |= [holder] if marks
        Marks.follow(@holders.any?)
      end

      # Times queries, and makes regions of the events with these names; or with nil, stops. Call it again from time to
      # time: Rails may load later.
      def follow_events(holder, names) = change_events { @events[holder] = [Process.pid, names] }

      # The block tells the C core.
      def release(holder)
        change_events { @events.delete(holder) } if @events.key?(holder)
        @holders -= [holder]
        Marks.follow(@holders.any?)
        yield if block_given?
      end

      private

      # A forked child has none of its parent's background threads, which would have let go.
      def change_events
        @lock.synchronize do
          yield
          @events.select! { |_holder, (pid, names)| names && pid == Process.pid }
          Parts.load("collecting/events")
          Events.follow(@events.empty? ? nil : @events.values.flat_map(&:last).uniq)
        end
      end
    end
  end
  private_constant :Holds
end
