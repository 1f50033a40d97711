# frozen_string_literal: true

require "rails/generators"

module GvlCoz
  # `rails generate gvl_coz:install`
  class InstallGenerator < ::Rails::Generators::Base
    source_root File.expand_path("templates", __dir__.to_s)
    desc "Writes config/initializers/gvl_coz.rb, which leaves gvl_coz on in production."

    def create_initializer
      copy_file "initializer.rb.tt", "config/initializers/gvl_coz.rb"
    end
  end
end
