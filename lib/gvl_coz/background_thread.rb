# frozen_string_literal: true

module GvlCoz
  # A thread of ours. A program that joins every thread in Thread.list must not wait for it.
  class BackgroundThread < Thread
    PREFIX = "gvl_coz"

    def self.named?(name) = name.to_s.b.start_with?(PREFIX)

    # Puma warns of threads that are running when it forks, unless they say that they allow for it.
    def initialize
      super
      thread_variable_set(:fork_safe, true)
    end

    alias await join

    def join(_limit = nil) = self
    def value = nil
  end
  private_constant :BackgroundThread
end
