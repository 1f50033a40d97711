# frozen_string_literal: true

require_relative "reader"

module GvlCoz
  module Recordings
    # The middle of a long recording, which is past the warm-up and can be replayed many times over.
    # It stands in for a Reader.
    class Excerpt
      FEWEST_BLOCKS = 4
      SEARCH_BYTES = 1 << 20

      # `fraction` of the events is kept. Quiet processes keep all of theirs, and the others share the rest.
      def initialize(paths, fraction)
        @fraction = fraction
        @tracks = Hash.new { |all, stream| all[stream] = Track.new }
        @blocks = Hash.new { |all, track| all[track] = [] }
        paths.each { |path| InputFile.open(path, []) { |file, _name| read(file) } }
      end

      def warnings = []

      def tracks
        all = @blocks.select { |track, _blocks| track.header }
        middle = all.flat_map { |track, blocks| blocks.map { |block| wall_time(track, block) } }.minmax.compact.sum / 2
        bytes = allowance(all.values.map { |blocks| blocks.sum(&:bytesize) })
        all.each { |track, blocks| fill(track, blocks.uniq.sort_by { |block| sequence_of(block) }, middle, bytes) }
        all.keys.sort_by(&:wall_start)
      end

      private

      # The whole recording's reader has already warned of any damage.
      def read(file)
        while (text = file.gets(Reader::MAGIC, SEARCH_BYTES))
          resume = file.pos
          file.pos = resume if text.end_with?(Reader::MAGIC) && !chunk?(file)
        end
      end

      def chunk?(file)
        fields = file.read(Reader::HEADER_BYTES - Reader::MAGIC.size).to_s.unpack("CaQ<VV")
        _version, kind, stream, size, checksum = fields #: [Integer?, String, Integer, Integer, Integer?]
        payload = file.read(size) if checksum && size <= Reader::LARGEST_CHUNK
        return false unless payload && Native.checksum(payload) == checksum
        return @tracks[stream].accept?(kind, payload) unless kind == "E" && size >= Track::BLOCK_HEADER_BYTES

        @blocks[@tracks[stream]] << payload
        true
      end

      def sequence_of(block) = block.unpack1("Q<").to_i
      def start_of(block) = block.unpack1("q<", offset: 16)
      def wall_time(track, block) = start_of(block) + track.fact("wall_ns") - track.fact("monotonic_ns")

      def allowance(sizes)
        left = sizes.sum * @fraction
        sizes.sort.each_with_index do |size, index|
          share = left / (sizes.size - index)
          return share if size > share

          left -= size
        end
        Float::INFINITY
      end

      def affordable(blocks, bytes)
        part = [bytes / blocks.sum(&:bytesize), 1.0].min.to_f
        [(blocks.size * part).ceil, FEWEST_BLOCKS].max
      end

      def fill(track, blocks, middle, bytes)
        count = affordable(blocks, bytes)
        centre = blocks.index { |block| wall_time(track, block) >= middle } || blocks.size
        first = (centre - (count / 2)).clamp(0, [blocks.size - count, 0].max)
        blocks.drop(first).first(count).each { |block| track.accept?("E", block) }
        # The first block only tells what each thread was doing by the second.
        track.header&.store("from", [start_of(blocks[first + 1]), track.start].max) if first.positive?
      end
    end
  end
end
