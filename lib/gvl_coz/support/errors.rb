# frozen_string_literal: true

module GvlCoz
  class Error < StandardError; end

  # This Ruby, or this Ractor, cannot do what was asked.
  class UnsupportedError < Error; end

  # A reading was asked for while nothing was measuring.
  class NotRunningError < Error; end

  # A profile, recording or export cannot be read or written.
  class FileError < Error; end
end
