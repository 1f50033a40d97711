# frozen_string_literal: true

require_relative "../stacks/target"
require_relative "../support/constants"
require_relative "../support/extension"

module GvlCoz
  # Follows ActiveSupport::Notifications, for as long as Holds wants that.
  module Events
    QUERY = "sql.active_record"
    USUAL = [QUERY, "instantiation.active_record", "render_template.action_view", "render_partial.action_view",
             "render_collection.action_view", "cache_read.active_support", "cache_read_multi.active_support",
             "cache_write.active_support", "deliver.action_mailer", "service_upload.active_storage",
             "service_download.active_storage"].freeze

    # The key under which an async query's payload carries its thread's waits for the GVL.
    WAITS = :gvl_coz_waits

    # Makes each event of one name a region. It has no `publish`, so it is not told of events that are already over.
    class Region
      def initialize(name)
        @region = "#{Target::EVENT}#{name}".freeze
      end

      def start(_name, _id, _payload) = Native.enter_event(@region)
      def finish(_name, _id, _payload) = Native.leave_event(@region)
    end

    # Times the queries of the request or job in hand, and tells a recording their names.
    module Queries
      extend Native::QuerySubscriber

      # One that ran on another thread, as the unit takes its result. Unless it was watched there, all is in doubt.
      def self.publish_event(event)
        length = (event.duration * 1e6).round
        waited, doubtful = event.payload[WAITS] || [0, length]
        Native.add_query(length, waited, doubtful)
      end
    end

    @subscriptions = {}

    class << self
      # The events among these targets, or for nil the usual ones.
      def named_by(targets)
        return USUAL | Array(Config.current.events).map(&:to_s) unless targets

        targets.map { |spelling| Target.new(spelling) }.select(&:event?).map(&:name)
      end

      # Times queries, and makes regions of these events. With nil, it follows nothing.
      def follow(names)
        return unless loaded?

        wanted = names ? [*names, :queries] : [] #: Array[String | Symbol]
        (@subscriptions.keys - wanted).each { |key| notifications.unsubscribe(@subscriptions.delete(key)) }
        (wanted - @subscriptions.keys).each { |key| @subscriptions[key] = subscribe(key) }
      end

      # Runs a query whose event no subscriber will hear of until it is over.
      def async_query(payload)
        region = Region.new(QUERY) if @subscriptions.key?(QUERY)
        region&.start(QUERY, nil, payload)
        Native.begin_query(payload)
        yield
      ensure
        payload[WAITS] = Native.end_query
        region&.finish(QUERY, nil, payload)
      end

      private

      def subscribe(key)
        key == :queries ? notifications.subscribe(QUERY, Queries) : notifications.subscribe(key, Region.new(key.to_s))
      end

      # Another thread may still be loading its file.
      def loaded? = notifications.respond_to?(:notifier) && !notifications.notifier.nil?
      def notifications = Constants.loaded("ActiveSupport::Notifications")
    end
  end
  private_constant :Events
end
