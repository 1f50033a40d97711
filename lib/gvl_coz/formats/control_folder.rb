# frozen_string_literal: true

require_relative "../support/files"
require_relative "../support/process_facts"

module GvlCoz
  # Where the processes of one host can be reached. Each listens on a named pipe, and answers in a file.
  class ControlFolder
    # An order fits in any system's pipe, so its sender never waits for a process that is stuck.
    MOST_BYTES = 4096

    attr_reader :path

    def initialize(output)
      @path = File.join(output, "control-#{ProcessFacts.host}")
    end

    def pipe(pid) = File.join(path, "#{pid}.pipe")
    def reply(pid, id) = File.join(path, "#{pid}-#{id}.reply")
    def standing_order = File.join(path, "order")

    # Writes to every process that is listening, and returns their pids. Tidies up after the dead.
    # Senders take turns, because macOS keeps only 512 bytes of a write to a pipe together.
    def broadcast(text)
      File.open(path) do |folder|
        folder.flock(File::LOCK_EX) unless text.empty?
        write_to_all(text)
      end
    end

    private

    def write_to_all(text)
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
