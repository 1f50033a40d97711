# frozen_string_literal: true

module GvlCoz
  # What Array lacks.
  module Lists
    # So many runs of neighbours, as near to one size as can be.
    def self.split(items, count)
      Array.new(count) { |part| items[(part * items.size / count)...((part + 1) * items.size / count)].to_a }
    end
  end
  private_constant :Lists
end
