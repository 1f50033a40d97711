# frozen_string_literal: true

require_relative "background_thread"

module GvlCoz
  # Loads a part of the gem when it is first needed, so that a process carries only what it uses.
  module Parts
    @loaded = {}

    # Takes a path within lib/gvl_coz. The main thread has another do it: a signal handler may not require, and would
    # wait for ever for a file that the code which it interrupted was loading.
    def self.load(part)
      return if @loaded[part]

      if Thread.current == Thread.main
        BackgroundThread.apart("gvl_coz loader") { require_relative "../#{part}" }
      else
        require_relative "../#{part}"
      end
      @loaded[part] = true
    end
  end
  private_constant :Parts
end
