# frozen_string_literal: true

require_relative "../folders"

module GvlCoz
  # Switching the processes of a running app from outside.
  module Control
    # Where the processes of one host can be reached. Each listens on a named pipe, and answers in a file.
    class Folder
      # The most that the kernel writes to a pipe in one piece.
      MOST_BYTES = 4096

      attr_reader :path

      def initialize(output)
        @path = File.join(output, "control-#{Modes::Order.host}")
      end

      def pipe(pid) = File.join(path, "#{pid}.pipe")
      def reply(pid, id) = File.join(path, "#{pid}-#{id}.reply")
      def standing_order = File.join(path, "order")

      # Writes to every process that is listening, and returns their pids. Tidies up after the dead.
      def broadcast(text)
        Dir.children(path).filter_map { |name| name[/\A(\d+)\.pipe\z/, 1]&.to_i }.sort.select do |pid|
          File.open(pipe(pid), File::WRONLY | File::NONBLOCK | File::NOFOLLOW) do |pipe|
            pipe.stat.pipe? && (text.empty? || pipe.write_nonblock(text, exception: false))
          end
        rescue Errno::ENXIO
          remove(pipe(pid))
          false
        rescue Errno::ENOENT, Errno::EPIPE
          false
        end
      end

      # No reader ever sees half of it.
      def write(file, text)
        File.open("#{file}.#{Process.pid}", "w", 0o600) { |draft| draft.write(text) }
        File.rename("#{file}.#{Process.pid}", file)
      end

      def remove(file)
        File.delete(file)
      rescue SystemCallError
        nil # Another process has.
      end
    end
  end
  private_constant :Control
end
