# frozen_string_literal: true

# Three regressions for bench/gate.rb, each in an endpoint of its own. They can be turned on in a running process.
# The slowdown and the hog allocate nothing, so that only their time gives them away.
module Faults
  WORDS = Array.new(100) { |number| "product-#{number * 7919}" }.freeze

  # The hog comes in one request of so many.
  HOG_EVERY = 5

  class << self
    attr_accessor :planted, :slowdown_rounds, :hog_rounds

    def n_plus_one
      Spree::Variant.limit(12).ids.map do |id|
        Spree::Price.where(variant_id: id).pick(:amount) # planted: n_plus_one
      end
    end

    def slowdown(rounds = slowdown_rounds)
      rounds.times { |round| WORDS.sum { |word| (word.sum * round) % (word.count("0-4") + 1) } } # planted: slowdown
    end

    def hog
      return unless ((@visits = @visits.to_i + 1) % HOG_EVERY).zero?

      hog_rounds.times { |round| WORDS.sum { |word| (word.sum * round) % (word.count("5-9") + 1) } } # planted: hog
    end
  end
end
