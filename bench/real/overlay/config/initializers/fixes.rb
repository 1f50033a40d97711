# frozen_string_literal: true

# Three fixes to Solidus's own code, each of which can be turned on in a running process.
module Fixes
  NAVIGATION = "spree/admin/shared/navigation_solidus_admin"

  class << self
    attr_accessor :chosen
  end

  # Each member of a zone loads its country to tell its name.
  module Zones
    def paginate(zones) = super(Fixes.chosen == "zones" ? zones.preload(zone_members: :zoneable) : zones)
  end

  # Each child of a taxon loads its own children.
  module Taxons
    def paginate(taxons) = super(Fixes.chosen == "taxons" ? taxons.preload(children: :children) : taxons)
  end

  # Every admin page renders the same navigation.
  module Navigation
    CACHE = ActiveSupport::Cache::MemoryStore.new

    def render(options = {}, *, &)
      return super unless Fixes.chosen == "navigation" && options.is_a?(Hash) && options[:partial] == NAVIGATION

      CACHE.fetch(request.path) { super }
    end
  end
end

Rails.application.config.to_prepare do
  Spree::Api::ZonesController.prepend(Fixes::Zones)
  Spree::Api::TaxonsController.prepend(Fixes::Taxons)
  Spree::Admin::BaseController.helper(Fixes::Navigation)
end
