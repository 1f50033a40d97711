# frozen_string_literal: true

# The shop's own hot method. With half the rounds, it really takes half the time.
class Recommendations
  WORDS = Array.new(400) { |number| "product-#{number * 7919}" }.freeze

  class << self
    attr_accessor :rounds
  end
  self.rounds = 200

  def score
    Array.new(self.class.rounds) { |round| WORDS.sum { |word| (word.sum * round) % (word.count("0-4") + 1) } }.max
  end
end
