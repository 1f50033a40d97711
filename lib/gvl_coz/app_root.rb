# frozen_string_literal: true

module GvlCoz
  # The folder of the application, where a framework has said which that is.
  module AppRoot
    class << self
      attr_accessor :path
    end
  end
  private_constant :AppRoot
end
