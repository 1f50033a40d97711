# frozen_string_literal: true

require_relative "background_thread"

module GvlCoz
  # Takes File's place inside the user's process. A File's descriptor is the program's to close and reuse, and a write
  # to one can end the program with SIGXFSZ. See core/private_file.h. It fails with SystemCallError, as File does.
  class PrivateFile
    # Each piece is copied with the GVL held.
    PIECE_BYTES = 256 * 1024

    # The kernel's own files claim to be empty, and most fit in one piece of this size.
    FIRST_PIECE_BYTES = 8192

    NAME_BYTES = 1024

    WRITING = File::WRONLY | File::CREAT | File::TRUNC

    def self.open(path, flags = File::RDONLY, permissions = 0o600)
      file = new(path, flags, permissions)
      yield file
    ensure
      file&.close
    end

    def self.read(path) = self.open(path, &:read)
    def self.write(path, bytes) = self.open(path, WRITING) { |file| file.write(bytes) }

    # A listing that has no room left for the longest name may have been cut short.
    def self.children(path, room = FIRST_PIECE_BYTES)
      names = self.open(path) { |folder| folder.native.list(room) }
      names.bytesize + NAME_BYTES > room ? children(path, room * 4) : names.split("\0") - %w[. ..]
    end

    attr_reader :path, :native

    def initialize(path, flags = File::RDONLY, permissions = 0o600)
      @path = path
      @native = Native::PrivateFile.new
      @native.open(path, flags, permissions)
      opened = true
    ensure
      @native.close unless opened
    end

    def write(bytes, offset = nil) = native.write(bytes, offset)

    # Empty at the end.
    def read_some(size, offset = nil) = native.read(size, offset)

    # From a pipe. It waits for some bytes, and then not for the program's busy threads.
    def read_urgently(size) = native.read_urgently(size, BackgroundThread)

    # All that is left.
    def read
      bytes = piece = read_some(FIRST_PIECE_BYTES)
      until piece.empty?
        bytes << (piece = read_some(PIECE_BYTES))
        BackgroundThread.give_way
      end
      bytes
    end

    # False if the operation has File::LOCK_NB, and another holds the lock.
    def lock?(operation)
      native.lock(operation)
      true
    rescue Errno::EWOULDBLOCK
      false
    end

    def close = native.close
  end
  private_constant :PrivateFile
end
