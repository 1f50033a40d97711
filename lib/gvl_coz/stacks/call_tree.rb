# frozen_string_literal: true

require_relative "frame_names"
require_relative "scope"
require_relative "target"

module GvlCoz
  # The sampler's stacks, with names. Ruby looks only at the frames, and the C core does the sums over the stacks.
  class CallTree
    # The seconds under a target. `active` is running or outside, and `innermost` its part in no further call.
    Spent = Struct.new(:entered, :active, :queued, :innermost, :first_seen, :last_seen)
    NO_TIME = Spent.new(false, 0.0, 0.0, 0.0, 0.0, 0.0).freeze

    # `lines` and `libraries` are heaviest first, each as a frame's number, a line and seconds.
    Places = Struct.new(:lines, :libraries, :active, :queued)
    PLACES_LISTED = 150

    # Of the time that is known to be a line's. A line that mostly calls other code is told apart well enough.
    MUCH_HIDDEN = 0.25

    # Of all the time. Less than this cannot change a verdict, whichever line it belongs to.
    LITTLE_HIDDEN = 0.01

    # The line of a frame in compiled code, where YJIT does not keep it.
    HIDDEN_LINE = 0

    # The numbers are frame_owner's, in stack_sums.h.
    UNNAMED = 0
    OF_LIBRARY = 1
    OF_USER = 2

    # Of calls. The room is only reserved, and spares a long copy with the GVL each time that they outgrow it.
    MOST_BYTES = 3 << 20

    # `calls` and `times` are packed, as stack_sums.h has them.
    attr_reader :frames, :calls, :times, :scope

    # `source` has the calls and frames: the C core, or a recording's stacks.
    def initialize(scope, source)
      @source = source
      @scope = scope
      @frames = FrameNames.new(scope)
      @owners = "".b
      @calls = String.new(capacity: MOST_BYTES)
      self.times = "".b
    end

    def times=(packed)
      @times = packed
      @sums = {}
      @places = nil
    end

    # Frame numbers, each with the line of it that is the target, or nil for all of it.
    def aim_for(spelling)
      refresh
      BackgroundThread.give_way
      target = Target.new(spelling)
      return frames.in_file(target.file).to_h { |number| [number, target.line] } if target.place?

      frames.named(target.name, native: target.kind == "native").to_h { |number| [number, nil] }
    end

    def time_under(target) = sum(aim_for(target))

    def seen?(target)
      return aim_for(target).any? unless Target.new(target).place?

      time_under(target).entered || !fallback_for(target).nil?
    end

    # The method to use for a line target, where YJIT hides the line that a method is at.
    def fallback_for(spelling)
      target = Target.new(spelling)
      return unless target.kind == "line"

      shown = time_under(spelling).active
      BackgroundThread.give_way
      number = frames.enclosing(target.file, target.line) or return
      hidden = sum({ number => HIDDEN_LINE })
      name = frames.at(number, target.line).name
      return unless name && hidden.entered

      "method:#{name}" if shown.zero? || hidden.innermost >= [shown * MUCH_HIDDEN, places.active * LITTLE_HIDDEN].max
    end

    def places
      refresh
      @places ||= Places.new(*Native.time_by_place(calls, times, @owners, PLACES_LISTED))
    end

    # Takes in whatever the source has gained. Calls first: a frame always exists before a call that uses it.
    def refresh
      while (more = @source.calls((calls.bytesize / Native::CALL_BYTES) + 1)).bytesize.positive?
        calls << more
        @sums.clear
        BackgroundThread.give_way
      end
      while (more = @source.frames(frames.size)).any?
        more.each { |row| @owners << owner_of(frames.add(row)) }
        BackgroundThread.give_way
      end
      self
    end

    private

    def sum(aim)
      return NO_TIME if aim.empty?

      BackgroundThread.give_way
      @sums[aim] ||= Spent.new(*Native.time_under(calls, times, frames.size, aim))
    end

    def owner_of(frame)
      return OF_USER if frame.own

      frame.name && !frame.native ? OF_LIBRARY : UNNAMED
    end
  end
  private_constant :CallTree
end
