# frozen_string_literal: true

module GvlCoz
  # Runs blocks in each forked child. Process is left alone until one is asked for.
  module Forks
    def self.in_child(&block)
      Process.singleton_class.prepend(self)
      (@blocks ||= []) << block
    end

    def self.forked = @blocks&.each(&:call)
    def self.count(more = 0) = @count = @count.to_i + more

    def _fork
      super.tap { |pid| pid.zero? ? Forks.forked : Forks.count(1) }
    end

    def daemon(*)
      super.tap { Forks.forked }
    end
  end
  private_constant :Forks
end
