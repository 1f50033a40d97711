# frozen_string_literal: true

require_relative "../support/files"
require_relative "../support/private_file"
require_relative "../support/process_facts"

module GvlCoz
  # The segments in an output folder, which any number of processes share.
  #
  # A segment is a draft in a hidden folder until it is complete, and whoever writes a draft holds a shared lock on it.
  # A segment that the store has yet to get has a mark there too, and whoever sends or deletes it locks the mark.
  # The kernel drops a dead process's locks, so any other can take over its work.
  class SegmentFolder
    NAME = /\Asegment-\d{8}-\d{6}\.\d{3}-[\w.-]*-\d+\.gvlrec\z/

    attr_reader :path

    # Names sort by age.
    def self.new_name = "segment-#{ProcessFacts.unique_name}.gvlrec"

    def initialize(path)
      @path = path
      @hidden = File.join(path, ".segments")
    end

    def make = Files.make_folder(@hidden)

    def segment(name) = File.join(path, name)
    def draft(name) = File.join(@hidden, "#{name}.draft")
    def mark(name) = File.join(@hidden, "#{name}.unsent")

    # Names, the oldest first.
    def finished = names(path, "")
    def drafts = names(@hidden, ".draft")
    def marked = names(@hidden, ".unsent")

    # Nil unless it is an ordinary file.
    def size(name)
      status = File.lstat(segment(name))
      status.size if status.file?
    rescue Errno::ENOENT
      nil
    end

    # Makes a segment of a draft, unless somebody is still writing it.
    def publish(name)
      alone_with(draft(name)) do
        File.size?(draft(name)) ? File.rename(draft(name), segment(name)) : Files.remove(draft(name))
      end
    end

    # Yields only if the file exists, and no other process is using it.
    def alone_with(file)
      BackgroundThread.give_way
      lock = open_existing(file) or return
      yield if lock.lock?(File::LOCK_EX | File::LOCK_NB) && File.exist?(file)
    ensure
      lock&.lock?(File::LOCK_UN) # On some systems, a forked child has a copy of the descriptor.
      lock&.close
    end

    # How many were deleted before the store had them.
    def lost
      PrivateFile.read(counter).to_i
    rescue SystemCallError
      0
    end

    # Returns the new count.
    def add_lost(count)
      PrivateFile.open(counter, File::RDWR | File::CREAT, 0o666) do |file|
        file.lock?(File::LOCK_EX)
        (file.read.to_i + count).tap { |total| file.write("#{total}\n", 0) }
      end
    end

    def status
      sizes = finished.to_h { |name| [name, size(name)] }.compact
      { kept: sizes.size, bytes: sizes.values.sum(&:to_i), unsent: (marked & sizes.keys).size, lost: }
    end

    private

    def counter = File.join(@hidden, "lost")

    def names(folder, suffix)
      PrivateFile.children(folder).filter_map do |entry|
        BackgroundThread.give_way
        name = entry.delete_suffix(suffix)
        Text.utf8(name) if entry.end_with?(suffix) && name.match?(NAME)
      end.sort
    rescue Errno::ENOENT, Errno::ENOTDIR
      []
    end

    # For writing, as a lock on NFS needs. Another user's is left to that user.
    def open_existing(file)
      PrivateFile.new(file, File::RDWR | File::NOFOLLOW)
    rescue Errno::ENOENT, Errno::EACCES
      nil
    end
  end
  private_constant :SegmentFolder
end
