# frozen_string_literal: true

require_relative "../support/files"
require_relative "../support/process_facts"

module GvlCoz
  # Where the processes of one host can be reached. Each listens on a named pipe, and answers in a file.
  class ControlFolder
    # The most that the kernel writes to a pipe in one piece.
    MOST_BYTES = 4096

    attr_reader :path

    def initialize(output)
      @path = File.join(output, "control-#{ProcessFacts.host}")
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
        Files.remove(pipe(pid))
        false
      rescue Errno::ENOENT, Errno::EPIPE
        false
      end
    end
  end
  private_constant :ControlFolder
end
