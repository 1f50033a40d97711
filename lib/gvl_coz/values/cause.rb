# frozen_string_literal: true

module GvlCoz
  Cause = Struct.new(:kind, :point, :share, :where, :name, :text, :cure, :prediction)

  # What limits a point. `share` is the part of the units' time that it costs, `where` the nearest line of the
  # user's code, and `prediction` what the cure would do, or nil.
  class Cause
    def to_h = { kind:, point:, share:, where:, name:, text:, cure:, prediction: prediction&.to_h }
    def to_s = "#{text} #{cure}"
  end
end
