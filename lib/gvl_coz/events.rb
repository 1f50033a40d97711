# frozen_string_literal: true

require_relative "constants"
require_relative "target"

module GvlCoz
  # Follows ActiveSupport::Notifications, for as long as a profile, a recording or a mode wants that.
  module Events
    QUERY = "sql.active_record"
    USUAL = [QUERY, "instantiation.active_record", "render_template.action_view", "render_partial.action_view",
             "render_collection.action_view", "cache_read.active_support", "cache_read_multi.active_support",
             "cache_write.active_support", "deliver.action_mailer", "service_upload.active_storage",
             "service_download.active_storage"].freeze

    # Makes each event of one name a region. It has no `publish`, so it is not told of events that
    # are already over, as those of load_async are.
    class Region
      def initialize(name)
        @region = "#{Target::EVENT}#{name}".freeze
      end

      def start(_name, _id, _payload) = Native.enter_event(@region)
      def finish(_name, _id, _payload) = Native.leave_event(@region)
    end

    # Times the queries of the request or job in hand.
    module Queries
      def self.start(_name, _id, _payload) = Servers::Serving.current&.begin_query
      def self.finish(_name, _id, _payload) = Servers::Serving.current&.end_query
    end

    @holders = {}
    @subscriptions = {}
    @lock = Thread::Mutex.new

    class << self
      # `targets` is nil for the usual ones. Call it again from time to time: Active Support may load later.
      def hold(holder, targets)
        names = targets&.filter_map { |target| Target.name(target) if Target.event?(target) }
        @lock.synchronize do
          @holders[holder] = [Process.pid, names || (USUAL | Array(GvlCoz.config.events).map(&:to_s))]
          follow
        end
      end

      def release(holder)
        @lock.synchronize do
          @holders.delete(holder)
          follow
        end
      end

      private

      def follow
        return unless loaded?

        @holders.select! { |_holder, (pid, _names)| pid == Process.pid }
        wanted = @holders.values.flat_map(&:last).uniq #: Array[String | Symbol]
        wanted << :queries if @holders.any?
        (@subscriptions.keys - wanted).each { |key| notifications.unsubscribe(@subscriptions.delete(key)) }
        (wanted - @subscriptions.keys).each { |key| @subscriptions[key] = subscribe(key) }
      end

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
