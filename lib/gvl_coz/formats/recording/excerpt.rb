# frozen_string_literal: true

require_relative "reader"

module GvlCoz
  module RecordingFile
    # The middle of a long recording, which is past the warm-up and can be replayed many times over.
    # It stands in for a Reader.
    class Excerpt
      # The first only tells what each thread was doing by the second.
      FEWEST_BLOCKS = 4

      # `fraction` of the events is kept. Quiet processes keep all of theirs, and the others share the rest.
      def initialize(paths, fraction, **reading)
        @fraction = fraction
        @reader = Reader.of(paths, **reading)
      end

      # The whole recording's reader has already given them.
      def warnings = []
      def runs = FileRuns.new([])

      # Short children are kept or left out whole, and their parents are needed between them.
      def workloads
        successions, others = @reader.workloads.partition { |track| track.is_a?(Succession) } #: untyped
        parents = successions.filter_map { |succession| succession.family.parent }.uniq
        all = cut_all(others - parents) + parents + successions.map { |succession| succession.excerpt(@fraction) }
        all.sort_by(&:wall_start)
      end

      private

      def cut_all(tracks)
        all = tracks.select { |track| track.blocks.any? }
        times = all.flat_map { |track| track.blocks.map { |block| wall_time(track, block) } }
        middle = times.minmax.compact.sum / 2
        bytes = allowance(all.map { |track| track.blocks.sum(&:bytesize) })
        all.each { |track| cut(track, middle, bytes) }
      end

      def start_of(block) = block.to_s.unpack1("q<", offset: 16)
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

      def cut(track, middle, bytes)
        blocks = track.blocks
        count = affordable(blocks, bytes)
        centre = blocks.index { |block| wall_time(track, block) >= middle } || blocks.size
        first = (centre - (count / 2)).clamp(0, [blocks.size - count, 0].max)
        track.keep_only(blocks.drop(first).first(count))
        track.header&.store("from", [start_of(blocks.fetch(first + 1)), track.start].max) if first.positive?
      end
    end
  end
end
