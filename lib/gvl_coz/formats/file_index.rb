# frozen_string_literal: true

require_relative "file_card"
require_relative "../support/forked_map"

module GvlCoz
  # A card for each file that was named, and for each of use in the folders that were, however deep.
  class FileIndex
    # Bytes. Up to this, every chunk of every file is checked. Past it, only the ends of a segment are.
    THOROUGH = 128 << 20

    # A month of 100 processes. Each takes about 1.5 kB of memory.
    MOST_FILES = 1_000_000

    # `reason` is a sentence that has the file's name.
    Skipped = Struct.new(:path, :reason)

    # `unknown` are the named files that do not say what they are. Their readers will.
    attr_reader :cards, :unknown, :skipped

    def initialize(paths, thorough: THOROUGH)
      @folders, @named = paths.partition { |path| File.directory?(path) }
      @skipped = []
      @found = []
      @bytes = 0
      @folders.each { |folder| search(folder) }
      @cards, @unknown = read_named
      found = ForkedMap.call(@found - @named) { |path| read_found(path, @bytes <= thorough) }
      @skipped.concat(found.grep(Skipped))
      @cards = without_copies(@cards + found.grep(FileCard))
    end

    def named?(path) = (@named_set ||= @named.to_set).include?(path)

    private

    # Hidden files are passed over, and so are the folders through which `gvl_coz ctl` reaches a process.
    def search(folder)
      Dir.children(folder, encoding: folder.encoding).sort.each do |name|
        add(File.join(folder, name), name) unless name.start_with?(".")
      end
    rescue SystemCallError => e
      raise FileError, "cannot read #{Text.valid(folder)}: #{Files.cause(e)}" if @folders.include?(folder)

      @skipped << Skipped.new(folder, "cannot read #{Text.valid(folder)}: #{Files.cause(e)}")
    end

    # A link to a folder is not followed, since it may lead in a circle.
    def add(path, name)
      if File.directory?(path) && !File.symlink?(path)
        search(path) unless name.start_with?("control-") && Dir.children(path).none? { _1.b.include?(".gvlrec") }
      else
        @bytes += File.size?(path).to_i
        @found << path
        raise FileError, "there are over #{MOST_FILES} files: give a smaller folder" if @found.size > MOST_FILES
      end
    end

    def read_found(path, thorough)
      FileCard.read(path, thorough:)
    rescue FileError => e
      Skipped.new(path, e.message)
    end

    def read_named
      cards = ForkedMap.call(@named) do |path|
        card = FileCard.peek(path)
        card&.scheduled? ? named_segment(path) : card
      end
      [cards.compact, @named.reject.with_index { |_path, index| cards[index] }]
    end

    def named_segment(path)
      FileCard.read(path, thorough: false)
    rescue FileError
      FileCard.read_through(path, whole: false)
    end

    # A segment may well be both on its host's disk and among those that were fetched.
    def without_copies(cards)
      cards.uniq { |card| card.scheduled? ? [card.host, card.pid, card.from] : card.path }
    end
  end
  private_constant :FileIndex
end
