# frozen_string_literal: true

module GvlCoz
  VERSION = "0.1.0"
end
