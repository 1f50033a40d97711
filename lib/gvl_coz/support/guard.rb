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
      say(message) unless @warned[key]
      @warned[key] = true
    end

    # Every warning from inside the user's process goes through here.
    def self.say(message)
      line = "gvl_coz: #{Text.printable(message)}"
      warn line if room_for?(line)
    rescue IOError, SystemCallError
      nil # The program has closed its standard error.
    end

    # A write past the limit on a file's size would end the program with SIGXFSZ.
    def self.room_for?(line)
      log = $stderr.stat if $stderr.is_a?(IO)
      !log&.file? || log.size + line.bytesize < Process.getrlimit(:FSIZE).first
    end
    private_class_method :room_for?
  end
  private_constant :Guard
end
