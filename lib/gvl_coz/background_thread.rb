# frozen_string_literal: true

module GvlCoz
  # A thread of ours. A program that joins every thread in Thread.list must not wait for it.
  class BackgroundThread < Thread
    alias await join

    def join(_limit = nil) = self
    def value = nil
  end
  private_constant :BackgroundThread
end
