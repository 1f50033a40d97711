# frozen_string_literal: true

require_relative "process_facts"

module GvlCoz
  # Maps a list in forked processes, one for each core. It is for the commands, and never for the user's process.
  module ForkedMap
    # Each takes its own memory, and the disk is the limit by then.
    MOST_WORKERS = 8

    # Items for each worker. Fewer are not worth a fork.
    FEWEST = 16

    class << self
      # The block's results must be fit for Marshal.
      def call(items, &)
        count = [ProcessFacts.cores, MOST_WORKERS, items.size / FEWEST].min
        return items.map(&) if count < 2

        workers = []
        count.times { |first| workers << start(first.step(items.size - 1, count).map { items.fetch(_1) }, &) }
        shares = workers.map { |_pid, pipe| receive(pipe) }
        items.each_index.map { |index| shares.fetch(index % count).fetch(index / count) }
      ensure
        workers&.each { |pid, pipe| dismiss(pid, pipe) }
      end

      private

      def start(items, &)
        reader, writer = IO.pipe(binmode: true)
        pid = fork do
          reader.close
          writer.write(Marshal.dump(work(items, &)))
        ensure
          exit!(0)
        end
        [pid, reader]
      rescue SystemCallError => e
        raise Error, "cannot start a process to read the files: #{e.message}"
      ensure
        writer&.close
      end

      def work(items, &)
        items.map(&)
      rescue StandardError => e
        e
      end

      def receive(pipe)
        results = Marshal.load(pipe.read) # rubocop:disable Security/MarshalLoad -- from our own child
        results.is_a?(Exception) ? raise(results) : results
      rescue ArgumentError
        raise if results

        raise Error, "a process that was reading the files was killed, perhaps for lack of memory"
      end

      def dismiss(pid, pipe)
        pipe.close
        Process.kill(:KILL, pid)
        Process.wait(pid)
      end
    end
  end
  private_constant :ForkedMap
end
