# frozen_string_literal: true

require "rbconfig"
require "time"
require_relative "stored_segments"

module GvlCoz
  module Integrations
    # `rake gvl_coz:report`: fetches a range of segments from the store, and has the command report on them.
    class ReportTask
      UNITS = { "s" => 1, "m" => 60, "h" => 3600, "d" => 86_400 }.freeze
      LONGEST_RANGE = 366 * 86_400
      DEFAULT_LIMIT = 2000
      COMMAND = File.expand_path("../../../exe/gvl_coz", __dir__.to_s)

      # `options` are the task's variables, as in ENV.
      def initialize(config, options, now = Time.now)
        @config = config
        @options = options
        @from = time("SINCE", "1d", now)
        @to = time("UNTIL", "0s", now)
        raise ArgumentError, "SINCE must be before UNTIL" unless @from < @to
        raise ArgumentError, "SINCE must be within a year of UNTIL" if @to - @from > LONGEST_RANGE

        @limit = Integer(options.fetch("LIMIT", DEFAULT_LIMIT).to_s, 10, exception: false).to_i
        raise ArgumentError, "LIMIT must be a whole number above zero" unless @limit.positive?
      end

      def call
        store = in_store { StoredSegments.new(@config.store) }
        segments = File.join(folder, "segments")
        in_store { store.download(choose(store.names(@from, @to)), segments) }
        page = @options.fetch("PAGE") { File.join(folder, "report.html") }
        report(page, segments)
        puts "The page is at #{in_store { store.upload_page(page, "report-#{range}.html") }}" if upload?
      end

      private

      def upload? = %w[1 true yes].include?(@options["UPLOAD"])
      def range = [@from, @to].map { |time| time.getutc.strftime("%Y%m%d-%H%M%S") }.join("-to-")

      # Apart from `output`, where `retain` would delete them.
      def folder = File.expand_path("tmp/gvl_coz_reports/#{range}", App.root || ".")

      def time(name, default, now)
        text = @options.fetch(name, default)
        ago = /\A(\d+(?:\.\d+)?)([smhd])\z/.match(text)
        return now - (ago[1].to_f * UNITS.fetch(ago[2].to_s)) if ago

        Time.iso8601(text.match?(/\A\d{4}-\d\d-\d\d\z/) ? "#{text}T00:00:00Z" : text)
      rescue ArgumentError
        raise ArgumentError, "#{name} must be like 90m, 12h, 7d, 2026-03-01 or 2026-03-01T09:00:00Z, not #{text}"
      end

      # Each process's are thinned evenly, as if `every` had been longer, so that the fleet's size can still be told.
      def choose(names)
        between = "between #{@from.getutc.iso8601} and #{@to.getutc.iso8601}"
        raise Error, "the store has no segment that began #{between}" if names.empty?

        count = [names.size, @limit].min
        part = "#{count} of the " if count < names.size
        puts "Fetching #{part}#{Text.count(names.size, "segment")} that began #{between}, into #{folder}"
        by_process = names.sort_by { |name| [name.split("-", 4).last.to_s, name] }
        Array.new(count) { |index| by_process.fetch(index * names.size / count) }
      end

      # In a process without the app, which is smaller to fork.
      def report(page, segments)
        release = @options.slice("ONLY_RELEASE").values.map { |name| "--release=#{name}" }
        $stdout.flush
        system(RbConfig.ruby, COMMAND, "report", "--html", page, *release, segments) or
          raise Error, "no report could be made of the segments in #{segments}"
      end

      def in_store
        yield
      rescue Error
        raise
      rescue StandardError, LoadError => e
        raise Error, "cannot use the store: #{e.message} (#{e.class})"
      end
    end
  end
end
