# frozen_string_literal: true

module GvlCoz
  # The seconds that one side waited for the GVL while another held it. A side's label is its unit's,
  # or else its thread's name; its region is the innermost, or nil.
  class BlameRow
    attr_reader :holder_label, :holder_region, :victim_label, :victim_region, :seconds

    def initialize(sides, seconds)
      @holder_label, @holder_region, @victim_label, @victim_region = sides
      @seconds = seconds
      freeze
    end

    def holder = [holder_label, *holder_region].join(" > ")
    def victim = [victim_label, *victim_region].join(" > ")
    def to_h = { holder:, victim:, seconds: }
    def inspect = "#<#{self.class} #{holder.inspect} held, #{victim.inspect} waited #{seconds.round(6)}>"
  end
end
