# frozen_string_literal: true

module GvlCoz
  Fix = Struct.new(:kind, :point, :label, :target, :where, :name, :calls, :text, :prediction)

  # A change to code, for the units with one label or for a whole point. `calls` is the mean for one unit that makes
  # them, and `prediction` is nil only for repeated calls whose removal replay cannot predict.
  class Fix
    def to_h
      predicted = label ? prediction&.to_h(by: :mean) : prediction&.to_h
      { kind:, point:, label:, target:, where:, name:, calls:, text:, prediction: predicted }
    end

    def to_s = text
  end
end
