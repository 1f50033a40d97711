# frozen_string_literal: true

module GvlCoz
  module Replay
    # The locks and pools of one process, with names that a user can ask about.
    class Resources
      # `kind` is :pool or :lock, and `places` nil if the waits did not show how many. `wheres` has each line that
      # waited for it, the longest first, and `queued` is the jobs' seconds in those waits.
      Resource = Struct.new(:kind, :name, :wheres, :places, :queued)

      # By resource_kind, in offline/replay/model.h.
      ACTIVE_RECORD = "ActiveRecord::ConnectionAdapters::ConnectionPool"
      KNOWN_POOLS = { 1 => "ConnectionPool", 2 => ACTIVE_RECORD }.freeze

      # Ruby's own ways to wait. A lock or pool is named for the method that uses one.
      PRIMITIVE = /\A(?:Thread\b|Monitor|Kernel#|ActiveSupport::Concurrency::)/
      POOL = /Pool\b|\AThread::(?:Sized)?Queue#/
      UNLIMITED = 1 << 30

      # What a user may write for one of them.
      class Resource
        def where = wheres.first
        def to_s = [name, *where].join(" at ")
        def called?(text) = name == text || wheres.any? { |place| place == text || place.end_with?("/#{text}") }
      end

      def initialize(model)
        @model = model
        @paths = model.paths
      end

      def to_a
        @to_a ||= @model[:resources].each_with_index.map do |(size, kind, stack), number|
          describe(number, size, KNOWN_POOLS[kind], stack)
        end
      end

      # By number, with 0 for each that the change leaves as it was.
      def sizes(change)
        to_a.map do |resource|
          next pool_size(resource, change) if resource.kind == :pool

          change.locks.any? { |name| resource.called?(name) } ? UNLIMITED : 0
        end
      end

      private

      def pool_size(pool, change) = change.pools.find { |name, _size| name.nil? || pool.called?(name) }&.last || 0

      def describe(number, size, known_name, stack)
        rows = waits.fetch(number, [])
        stack = rows.max_by(&:queued)&.stack || stack
        name = known_name || user_of(stack) || "a lock"
        Resource.new(size > 1 || pool?(name, stack) ? :pool : :lock, name, wheres(rows, stack),
                     size.nonzero?, rows.select(&:of_job).sum(0.0, &:queued))
      end

      def pool?(name, stack) = [name, @paths.recorded_name(stack)].any? { |one| POOL.match?(one.b) }

      # A block of the user's may have no name, and whatever runs it has not taken the lock.
      def user_of(stack)
        own = @paths.own(stack)
        @paths.names(@paths.outwards(stack, @paths.parent(own))).find { |name| !PRIMITIVE.match?(name.b) } ||
          @paths.where(own)&.then { |where| "the block at #{where}" }
      end

      def wheres(rows, stack)
        by_line = rows.group_by { |row| @paths.where(row.stack) }
        (by_line.sort_by { |_where, same| -same.sum(0.0, &:queued) }.map(&:first) | [@paths.where(stack)]).compact
      end

      def waits
        @waits ||= begin
          queued = @model.expenses.select { |row| row.queued.positive? }
          alike = queued.group_by { |row| [@paths.where(row.stack), user_of(row.stack)] }.values
          alike.flat_map { |rows| guess(rows).then { |usual| rows.map { |row| [number_of(row) || usual, row] } } }
               .group_by(&:first).transform_values { |pairs| pairs.map(&:last) }
        end
      end

      def number_of(row) = (row.resource if row.resource < @model[:resources].size)

      # A wait that began before the recording, or never ended, does not say what it was for. Others at the same place
      # may, and so may the library that it is in.
      def guess(rows)
        user = user_of(rows.fetch(0).stack).to_s
        rows.filter_map { |row| number_of(row) }.first ||
          @model[:resources].index { |_size, kind| KNOWN_POOLS[kind]&.then { user.start_with?(_1) } }
      end
    end
  end
end
