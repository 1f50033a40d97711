# frozen_string_literal: true

module GvlCoz
  # Runs blocks in each forked child, or in its parent just before. Process is left alone until one is asked for.
  module Forks
    def self.in_child(&block)
      Process.singleton_class.prepend(self)
      (@blocks ||= []) << block
    end

    def self.in_parent(&block)
      Process.singleton_class.prepend(self)
      (@preparations ||= []) << block
    end

    def self.forking = @preparations&.each(&:call)
    def self.forked = @blocks&.each(&:call)
    def self.count(more = 0) = @count = @count.to_i + more

    def _fork
      Forks.forking if Ractor.current == Ractor.main
      super.tap { |pid| pid.zero? ? Forks.forked : Forks.count(1) }
    end

    def daemon(*)
      super.tap { Forks.forked }
    end
  end
  private_constant :Forks
end
