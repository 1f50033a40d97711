# frozen_string_literal: true

require_relative "../support/files"

module GvlCoz
  # A profile or a recording on its way to a reader. If it is gzipped, the reader gets what is inside.
  class InputFile
    GZIP = "\x1F\x8B".b.freeze

    # Bytes, unpacked. It bounds the disk that a gzipped file can fill.
    LARGEST = 4 << 30

    # Packed bytes read at a time, so that growth is checked against what has really been read.
    PIECE = 16 * 1024

    # Real files shrink far less than this, and gzip can do five times as much.
    MOST_GROWTH = 200

    # Bytes allowed whatever the ratio, since a small file can shrink by more.
    FREE_GROWTH = 16 * 1024 * 1024

    # Yields an IO and the file's name as text. Adds to `warnings` if a gzipped file is damaged.
    def self.open(path, warnings, &read)
      File.open(path, "rb") { |file| new(file, Text.valid(path)).unpack(warnings, &read) }
    rescue SystemCallError => e
      raise FileError, "cannot read #{Text.valid(path)}: #{Files.cause(e)}"
    end

    # Its first bytes.
    def self.start(path, size)
      File.open(path, "rb") { |file| new(file, Text.valid(path)).start(size) }
    end

    def initialize(file, name)
      @file = file
      @name = name
      @consumed = 0
    end

    def start(size)
      return @file.read(size).to_s unless gzipped?

      bytes = "".b
      inflate { |piece| break if (bytes << piece).size >= size }
      bytes[0, size].to_s
    end

    def unpack(warnings)
      return yield @file, @name unless gzipped?

      plain = Files.temporary.tap { |file| File.delete(file.path.to_s) }
      damage = inflate { |piece| keep(piece, plain) }
      raise FileError, "#{@name} is gzipped, and #{damage}" if damage && plain.pos.zero?

      warnings << ["cut_off", "#{@name} is gzipped, and #{damage}; all before that was read."] if damage
      yield plain.tap(&:rewind), @name
    ensure
      plain&.close
    end

    private

    def gzipped?
      first = @file.read(GZIP.size) or return false
      @file.ungetbyte(first)
      first == GZIP
    end

    def keep(piece, plain)
      plain.write(piece)
      return if plain.pos <= [FREE_GROWTH + (MOST_GROWTH * @consumed), LARGEST].min

      raise FileError, "#{@name} unpacks to more than 4 GB, or than #{MOST_GROWTH} times its size: if you trust " \
                       "it, gunzip it first"
    end

    # Yields what is inside, of every member. Returns what is wrong with the rest, if anything.
    def inflate(&)
      require "zlib" # Not before: the program's Gemfile may yet choose its version.
      stream = Zlib::Inflate.new(Zlib::MAX_WBITS + 16)
      while (packed = @file.read(PIECE))
        @consumed += packed.size
        packed = feed(stream, packed, &) until packed.empty?
      end
      yield stream.flush_next_out.to_s
      "is cut off" unless stream.total_in.zero?
    rescue Zlib::Error => e
      "is damaged (#{e.message})"
    ensure
      stream&.tap(&:reset)&.close
    end

    # Returns the bytes that belong to the next member. Zeros between members are padding.
    def feed(stream, packed, &)
      packed = packed.sub(/\A\0+/n, "") if stream.total_in.zero?
      before = stream.total_in
      stream.inflate(packed, &)
      return "" unless stream.finished?

      packed.byteslice((stream.total_in - before)..).to_s.tap { stream.reset }
    end
  end
  private_constant :InputFile
end
