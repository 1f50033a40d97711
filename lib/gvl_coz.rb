# frozen_string_literal: true

require_relative "gvl_coz/version"
require_relative "gvl_coz/clock"
require_relative "gvl_coz/errors"
require_relative "gvl_coz/platform"
require_relative "gvl_coz/extension"
require_relative "gvl_coz/marks"
require_relative "gvl_coz/timers"
require_relative "gvl_coz/profiling"
require_relative "gvl_coz/recording_api"
require_relative "gvl_coz/mode_api"

# Times every thread's use of the Global VM Lock, and predicts what making a part faster would gain.
# Loading it installs no hook, thread or signal handler.
module GvlCoz
  unless supported?
    autoload :Profile, "#{__dir__}/gvl_coz/profile"
    autoload :Recording, "#{__dir__}/gvl_coz/recording"
  end

  # The folder that holds gvl_coz.h, for another extension's extconf.rb.
  def self.include_dir
    File.expand_path("../ext/gvl_coz/include", __dir__.to_s)
  end
end

require_relative "gvl_coz/railtie" if defined?(Rails::Railtie)
