# frozen_string_literal: true

require_relative "text"

module GvlCoz
  # The spellings of targets.
  module Target
    GC = "gc"
    GVL = "gvl"
    GVL_SPEEDUP = 0.5 # Only a name for its one experiment, which takes all of the wait away.
    USUAL_SPEEDUP = 0.5
    REGION = "region:"
    # An event is a region that gvl_coz enters itself, and whose name is the whole target.
    EVENT = "event:"
    SPELLING = /\A(?:(?:region|event|native):.+|method:.+[#.].+|(?:line|wait):.+:[1-9]\d{0,8}|gc|gvl)\z/mn
    SPELLINGS = "region:NAME, event:NAME, method:Post#render, line:FILE:12, wait:FILE:12, native:FUNCTION, gc, gvl"

    def self.parse(text)
      raise TypeError, "a target must be a String, not #{text.class}" unless text.is_a?(String) || text.is_a?(Symbol)

      target = Text.utf8(text.to_s)
      return region?(target) ? for_region(region_name(target)) : target if SPELLING.match?(target.b)

      raise ArgumentError, "#{target.inspect} is not a target; the spellings are #{SPELLINGS}"
    end

    # The experiment that stands for this target and speedup.
    def self.arm(target, speedup) = [target, target == GVL ? GVL_SPEEDUP : speedup]

    def self.arms(targets, speedups)
      targets.product(speedups).map { |target, speedup| arm(target, speedup) }.uniq
    end

    # Of these speedups, the one to rank by.
    def self.ranking_speedup(speedups) = speedups.min_by { |each| (each - USUAL_SPEEDUP).abs } || USUAL_SPEEDUP

    # The real names that a misspelt target is most like.
    def self.nearest(target, names)
      require "did_you_mean"
      alike = names.select { |name| kind(name).sub("wait", "line") == kind(target).sub("wait", "line") }
      near = DidYouMean::SpellChecker.new(dictionary: alike).correct(target)
      (near.empty? ? alike : near).first(5)
    end

    def self.kind(target) = target.partition(":").first
    def self.name(target) = target.partition(":").last
    def self.region?(target) = target.start_with?(REGION, EVENT)
    def self.event?(target) = target.start_with?(EVENT)
    def self.region_name(target) = target.delete_prefix(REGION)
    def self.sampled?(target) = target.start_with?("method:", "line:", "wait:", "native:")
    def self.for_region(name) = event?(name) ? name : "#{REGION}#{name}"
  end
  private_constant :Target
end
