# frozen_string_literal: true

require_relative "../support/app"

module GvlCoz
  # Calls the app's own objects, its store and its cache, from a thread of ours.
  module AppCode
    # Returns what the block raised, or nil. Rails' executor gives Active Record's connections back afterwards.
    # It would also send each failure to the app's error tracker, so none is let out to it.
    def self.failure(&)
      executor = App.executor or return caught(&)
      inner = nil #: Exception?
      caught { executor.wrap { inner = caught(&) } } || inner
    end

    def self.describe(error) = "#{Text.valid(error.message)[0, 300]} (#{error.class})"

    def self.caught
      yield
      nil
    rescue Exception => e # rubocop:disable Lint/RescueException -- a missing gem or an `abort` is the app's failure too
      e
    end
    private_class_method :caught
  end
  private_constant :AppCode
end
