# frozen_string_literal: true

require_relative "text"

module GvlCoz
  # The spelling of a target: "region:db".
  module Target
    REGION = "region:"

    def self.parse(text)
      raise TypeError, "a target must be a String, not #{text.class}" unless text.is_a?(String) || text.is_a?(Symbol)

      target = Text.utf8(text.to_s)
      return target if target.start_with?(REGION) && target != REGION

      raise ArgumentError, "#{target.inspect} is not a target: GvlCoz.region(:NAME) is spelt \"region:NAME\""
    end

    def self.for_region(name)
      "#{REGION}#{name}"
    end

    def self.region_name(target)
      target.delete_prefix(REGION)
    end
  end
  private_constant :Target
end
