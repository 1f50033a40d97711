# frozen_string_literal: true

require_relative "pprof_stacks"
require_relative "protobuf"
require_relative "stack_times"

module GvlCoz
  module Exports
    # pprof's profile.proto. Processes that share a stack and its tags share one sample.
    class Pprof
      TYPES = %w[held waited blocked wait_caused].freeze
      TAGS = %w[point label release].freeze

      # The fields of a Profile.
      FIELDS = { sample_type: 1, sample: 2, mapping: 3, location: 4, function: 5, string_table: 6, time_nanos: 9,
                 duration_nanos: 10, period_type: 11, period: 12, comment: 13, default_sample_type: 14 }.freeze
      MAPPING = 1

      # `start` is the wall time at which the range begins, and `length` its own, both in nanoseconds.
      def initialize(start, length, warnings, label: nil, scope: nil)
        @start = start
        @length = length
        @warnings = warnings
        @label = label
        @stacks = PprofStacks.new(scope)
        @samples = {}
        @strings = { "" => 0 }
      end

      def add(track, range)
        @stacks.use(track)
        release = track.fact("release")
        StackTimes.new(track, range, label: @label).each do |names, stack, leaf, times|
          next if times.all?(&:zero?)

          sums = @samples[[@stacks.node(stack, leaf), *names, release]] ||= [0] * TYPES.size
          times.each_with_index { |time, type| sums[type] += time }
        end
      end

      # The strings come last, since all the rest adds to them.
      def write(io)
        @io = io
        put_facts
        @samples.each { |key, times| put(:sample, sample(key.first, key.drop(1), times)) }
        put_places
        @strings.each_key { |text| put(:string_table, text) }
      end

      private

      def put(field, value) = @io << Protobuf.message(FIELDS.fetch(field) => value)
      def string(text) = @strings[Text.valid(text)] ||= @strings.size
      def time_type(name) = Protobuf.message(1 => string(name), 2 => string("nanoseconds"))

      # Pyroscope and Parca name a profile by its period's type.
      def put_facts
        TYPES.each { |name| put(:sample_type, time_type(name)) }
        put(:default_sample_type, string(TYPES.fetch(0)))
        put(:period_type, time_type("wall"))
        put(:period, 1)
        put(:time_nanos, @start)
        put(:duration_nanos, @length)
        put(:comment, @warnings.map { |warning| string(Text.printable(warning)) }) if @warnings.any?
      end

      def sample(node, tags, times)
        TAGS.zip(tags).reduce(Protobuf.message(1 => @stacks.location_ids(node), 2 => times)) do |bytes, (key, text)|
          next bytes if text.nil? || text == ""

          bytes << Protobuf.message(3 => Protobuf.message(1 => string(key), 2 => string(text.to_s)))
        end
      end

      # The mapping says that it has functions, files and lines, so that no viewer looks for a binary. A function has
      # no system name, or pprof would take Shop::Cart#<< for C++ and shorten it.
      def put_places
        put(:mapping, Protobuf.message(1 => MAPPING, 5 => string("ruby"), 7 => 1, 8 => 1, 9 => 1))
        @stacks.locations.each do |(function, line), id|
          put(:location, Protobuf.message(1 => id, 2 => MAPPING, 4 => Protobuf.message(1 => function, 2 => line)))
        end
        @stacks.functions.each do |(name, file, first_line), id|
          put(:function, Protobuf.message(1 => id, 2 => string(name), 4 => string(file), 5 => first_line))
        end
      end
    end
  end
end
