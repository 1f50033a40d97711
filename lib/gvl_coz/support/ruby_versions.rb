# frozen_string_literal: true

module GvlCoz
  # What is known of a version of Ruby, which may be a recording's.
  module RubyVersions
    # Whether a thread that is back from a brief release takes the GVL again, ahead of those that were waiting.
    def self.jumps_queue?(ruby) = from?(ruby, [4, 0, 6])

    # Whether it is of a series that the tests run on.
    def self.tested?(ruby) = !from?(ruby, [4, 1])

    def self.from?(ruby, first) = (ruby.b.split(".").map(&:to_i) <=> first) != -1
    private_class_method :from?
  end
  private_constant :RubyVersions
end
