# frozen_string_literal: true

require_relative "background_thread"

module GvlCoz
  # Loads a part of the gem when it is first needed, so that a process carries only what it uses.
  module Parts
    @loaded = {}

    # Takes a path within lib/gvl_coz. Safe in a signal handler, where `require` is not.
    def self.load(part)
      return if @loaded[part]

      if in_signal_handler?
        BackgroundThread.apart("gvl_coz loader") { require_relative "../#{part}" }
      else
        require_relative "../#{part}"
      end
      @loaded[part] = true
    end

    def self.in_signal_handler?
      Thread::Mutex.new.synchronize { false }
    rescue ThreadError
      true
    end
    private_class_method :in_signal_handler?
  end
  private_constant :Parts
end
