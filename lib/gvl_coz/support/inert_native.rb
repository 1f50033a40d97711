# frozen_string_literal: true

module GvlCoz
  # What the marks and `running?` need of the C core, on a Ruby that cannot run it.
  module Native
    def self.started?
      false
    end

    def self.followed?
      false
    end

    def self.marking?(name)
      return false if name.respond_to?(:to_sym)

      raise TypeError, "a name must be a Symbol or String, not #{name.class}"
    end
  end
end
