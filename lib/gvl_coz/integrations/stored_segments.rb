# frozen_string_literal: true

require "fileutils"
require "time"
require_relative "../formats/segment_folder"
require_relative "../runtime/continuous/store"
require_relative "../support/draft"

module GvlCoz
  module Integrations
    # Reads segments back from an Active Storage service. Only a rake task does, in a process of its own.
    class StoredSegments
      PREFIX = Continuous::Store::PREFIX
      DAY = 86_400
      DOWNLOADS_AT_ONCE = 8

      def initialize(setting)
        raise Error, "there is no store to fetch from: set config.gvl_coz.store" unless setting

        store = Continuous::Store.new(setting)
        refuse("a store that is called with a path") if store.callable?
        @service = store.service
        @service = @service.primary if @service.respond_to?(:primary)
      end

      # Those that began in that time, the oldest first.
      def names(from, to)
        range = start_of_name(from)...start_of_name(to)
        days = (from.to_i / DAY)..(to.to_i / DAY)
        found = days.flat_map { |day| starting_with(Time.at(day * DAY).utc.strftime("segment-%Y%m%d")) }
        found.grep(SegmentFolder::NAME).select { |name| range.cover?(name) }.sort
      end

      def download(names, folder)
        FileUtils.mkdir_p(folder)
        queue = Thread::Queue.new
        names.each { |name| queue << name }
        queue.close
        threads = Array.new(DOWNLOADS_AT_ONCE) { Thread.new { download_from(queue, folder) } }
        threads.filter_map(&:value).first&.then { |error| raise error }
      end

      # Returns a link that lasts a day, or on a disk the path.
      def upload_page(path, name)
        key = PREFIX + name
        File.open(path, "rb") { |file| @service.upload(key, file, content_type: "text/html") }
        return @service.path_for(key) if disk?

        @service.url(key, expires_in: DAY, filename: ::ActiveStorage::Filename.new(name), disposition: :attachment,
                          content_type: "text/html")
      end

      private

      def start_of_name(time) = time.getutc.strftime("segment-%Y%m%d-%H%M%S.%L")
      def disk? = @service.respond_to?(:path_for)
      def s3? = @service.respond_to?(:bucket) && @service.bucket.respond_to?(:objects)

      # Active Storage itself has no way to list keys.
      def starting_with(start)
        return Dir.glob("#{start}*", base: File.dirname(@service.path_for(PREFIX + start))) if disk?

        refuse(@service.class.name) unless s3?
        @service.bucket.objects(prefix: PREFIX + start).map { |object| object.key.delete_prefix(PREFIX) }
      end

      # Returns what went wrong, or nil.
      def download_from(queue, folder)
        while (name = queue.pop)
          Draft.write(File.join(folder, name)) { |file| file.write(@service.download(PREFIX + name)) }
        end
      rescue StandardError => e
        queue.clear
        e
      end

      def refuse(what)
        raise Error, "only the S3 and Disk services can be listed, and not #{what}. Copy the segments into a " \
                     "folder, and run: gvl_coz report --html report.html FOLDER"
      end
    end
  end
end
