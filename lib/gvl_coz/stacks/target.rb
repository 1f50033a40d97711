# frozen_string_literal: true

module GvlCoz
  # Something to speed up. Files and the API hold its spelling, and only this class takes that apart.
  class Target
    GC = "gc"
    GVL = "gvl"
    GVL_SPEEDUP = 0.5 # Only a name for its one experiment, which takes all of the wait away.
    USUAL_SPEEDUP = 0.5
    REGION = "region:"

    # An event is a region that gvl_coz enters itself, and whose name is the whole target.
    EVENT = "event:"
    SPELLING = /\A(?:(?:region|event|native):.+|method:.+[#.].+|(?:line|wait|calls):.+:[1-9]\d{0,8}|gc|gvl)\z/mn
    SPELLINGS = "region:NAME, event:NAME, method:Post#render, line:FILE:12, wait:FILE:12, calls:FILE:12, " \
                "native:FUNCTION, gc, gvl"
    NAMES_SUGGESTED = 5

    class << self
      # Checks what a user wrote, and returns its usual spelling.
      def spelling(text)
        raise TypeError, "a target must be a String, not #{text.class}" unless text.is_a?(String) || text.is_a?(Symbol)

        target = new(Text.utf8(text.to_s))
        return target.region? ? for_region(target.region_name) : target.to_s if target.valid?

        raise ArgumentError, "#{target.to_s.inspect} is not a target; the spellings are #{SPELLINGS}"
      end

      # The same, for an experiment in a running program.
      def live(text)
        spelt = spelling(text)
        return spelt unless new(spelt).calls?

        raise ArgumentError, "#{spelt} can only be replayed: use gvl_coz record, and then gvl_coz whatif"
      end

      def for_region(name) = name.start_with?(EVENT) ? name : "#{REGION}#{name}"

      # The experiment that stands for this target and speedup.
      def arm(target, speedup) = [target, target == GVL ? GVL_SPEEDUP : speedup]
      def arms(targets, speedups) = targets.product(speedups).map { |target, speedup| arm(target, speedup) }.uniq

      # Of these speedups, the one to rank by.
      def ranking_speedup(speedups) = speedups.min_by { |speedup| (speedup - USUAL_SPEEDUP).abs } || USUAL_SPEEDUP
    end

    attr_reader :kind, :name

    def initialize(spelling)
      @spelling = spelling
      @kind, _, @name = spelling.partition(":")
    end

    def to_s = @spelling
    def valid? = SPELLING.match?(@spelling.b)
    def event? = kind == "event"
    def region? = kind == "region" || event?
    def region_name = @spelling.delete_prefix(REGION)

    # Whether it is a line of a file: all of its time, only its waits, or the number of its calls.
    def place? = %w[line wait calls].include?(kind)
    def calls? = kind == "calls"
    def file = name.rpartition(":").first
    def line = name.rpartition(":").last.to_i
    def as_wait = "wait:#{name}"

    # Whether it is found by the sampler, and not by marks.
    def sampled? = place? || %w[method native].include?(kind)

    # The real spellings that a misspelt one is most like.
    def nearest(spellings)
      require "did_you_mean"
      alike = spellings.select { |other| place? ? Target.new(other).place? : Target.new(other).kind == kind }
      near = DidYouMean::SpellChecker.new(dictionary: alike).correct(@spelling)
      (near.empty? ? alike : near).first(NAMES_SUGGESTED)
    end
  end
  private_constant :Target
end
