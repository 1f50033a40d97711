# frozen_string_literal: true

# What the user got wrong needs no backtrace.
plainly = lambda do |&work|
  work.call
rescue GvlCoz::Error, ArgumentError => e
  abort "gvl_coz: #{e.message}"
end

namespace :gvl_coz do
  desc "Order every host to record (DURATION=60, in seconds), or into a mode (MODE=off, measure or continuous)"
  task order: :environment do
    plainly.call do
      mode = ENV.fetch("MODE", "record")
      duration = ENV.fetch("DURATION", nil)&.then { |text| Float(text, exception: false) || text }
      GvlCoz.order(mode, duration: duration)
      puts "Ordered: #{mode}. Each process that polls the cache obeys within about 5 s."
    end
  end

  desc "Fetch segments from the store and report on them (SINCE=1d, UNTIL, ONLY_RELEASE, LIMIT, PAGE, UPLOAD=1)"
  task report: :environment do
    plainly.call do
      GvlCoz.mode = :off
      Rails.logger.level = :warn # Active Storage logs each download.
      GvlCoz.const_get(:Extension).require_support
      require_relative "report_task"
      GvlCoz.const_get(:Integrations)::ReportTask.new(GvlCoz.config, ENV.to_h).call
    end
  end
end
