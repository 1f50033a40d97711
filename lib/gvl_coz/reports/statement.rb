# frozen_string_literal: true

module GvlCoz
  module Reports
    # One sentence of a report's answer. `topic` is :fix, :decoy, :gvl or :threads; `engine` is :live, :replay, or
    # nil for what was only measured; `basis` says how sure it is.
    Statement = Struct.new(:point, :topic, :engine, :text, :basis)
  end
end
