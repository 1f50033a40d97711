# frozen_string_literal: true

require_relative "../../support/files"
require_relative "../../support/guard"

module GvlCoz
  module Continuous
    # Holds a folder's segments to the setting `retain`.
    class Retention
      # However small they are, so that a folder stays quick to list.
      MOST_SEGMENTS = 4000

      def initialize(folder)
        @folder = folder
        @sizes = {}
        @uncounted = 0
      end

      # The newest always stays, so that the store can have it whatever its size.
      def prune(bytes)
        read_sizes
        total = @sizes.values.sum
        count = @sizes.size
        @sizes.each do |name, size|
          break if count == 1 || (total <= bytes && count <= MOST_SEGMENTS)

          delete(name)
          total -= size
          count -= 1
        end
        count_losses if @uncounted.positive?
      end

      private

      # Each is read only once, as a look at a file can cost a timeslice.
      def read_sizes = @sizes = @folder.finished.to_h { |name| [name, @sizes[name] || @folder.size(name)] }.compact

      # One that is being sent is left for the next time. Only the process that locks a mark counts its loss.
      def delete(name)
        mark = @folder.mark(name)
        return delete_file(name) unless File.exist?(mark)

        @folder.alone_with(mark) do
          @uncounted += 1 if delete_file(name)
          Files.remove(mark)
        end
      end

      def delete_file(name)
        File.delete(@folder.segment(name))
      rescue Errno::ENOENT
        nil # Another process has.
      end

      # It warns again at ten times as many, since a log is all that some hosts show.
      def count_losses
        total = @folder.add_lost(@uncounted)
        @uncounted = 0
        Guard.warn_once("lost #{total.digits.size}",
                        "#{Text.count(total, "segment")} so far had to be deleted from #{@folder.path} before " \
                        "reaching the store, to keep within `retain`")
      end
    end
  end
end
