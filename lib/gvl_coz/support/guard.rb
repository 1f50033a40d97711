# frozen_string_literal: true

module GvlCoz
  # Keeps a fault of ours, or of a callback, from reaching the program's work.
  module Guard
    @warned = {}

    def self.attempt(what)
      yield
    rescue StandardError => e
      warn_once(what, "#{what} raised #{e.class}: #{e.message}. This is said only once.")
      nil
    end

    def self.warn_once(key, message)
      warn "gvl_coz: #{Text.printable(message)}" unless @warned[key]
      @warned[key] = true
    end
  end
  private_constant :Guard
end
