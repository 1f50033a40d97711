# frozen_string_literal: true

require_relative "places"
require_relative "recommendation"
require_relative "whole_units"
require_relative "../support/figures"
require_relative "../values/blame"
require_relative "../values/fix"

module GvlCoz
  module Diagnosis
    # The best changes to code at one point: for all of its units, and for those of each label.
    class Fixes
      MOST = 3

      # Each takes a replay. Labels go by the time that they take in all.
      PLACES_TRIED = 6
      LABELS = 12

      def initialize(point, models, trial)
        @point = point
        @models = models.select { |model| model[:jobs].positive? && !model.fibers? }
        @trial = trial
        @found = {}
      end

      def to_a = [nil, *labels].flat_map { |label| self.for(label) }

      def for(label)
        found(label).map do |place, advice|
          text = [advice.text, @trial.gains.sentence(advice.prediction)].compact.join(" ")
          Fix.new(place.kind, @point, label, place.target, place.where, place.name, place.repeat&.calls&.round(1),
                  text, advice.prediction)
        end
      end

      def recommendations(label = nil) = found(label).map(&:last)

      def labels
        @labels ||= begin
          times = Hash.new(0.0)
          @models.flat_map(&:expenses).each { times[_1.label] += _1.own_time + _1.waited + _1.queued if _1.of_job }
          times.except(nil, Blame::OTHER).min_by(LABELS) { |label, seconds| [-seconds, label] }.map(&:first)
        end
      end

      private

      def too_wide = @too_wide ||= @models.map { |model| WholeUnits.in(model.paths) }.reduce(Set.new, :|)

      def found(label)
        @found[label] ||= @models.empty? ? [] : best(Places.new(@models, label, too_wide), label)
      end

      def best(places, label)
        gains = @trial.gains
        tried = places.best(PLACES_TRIED).map { |place| advise(place, label, places.own_time) }
        kept = tried.select { |place, advice| advice.prediction ? gains.helps?(advice.prediction) : place.repeat }
        kept.min_by(MOST) { |place, advice| [-gains.size(advice.prediction), -place.seconds] }
      end

      def advise(place, label, own_time)
        repeat = place.repeat
        change = { speedup: { place.target => place.speedup } }
        prediction = @trial.predict(change, label) if repeat.nil? || repeat.clear
        text = repeat ? about_repeat(repeat) : about(place, Figures.percent(place.seconds / own_time))
        [place,
         Recommendation.new(place.kind, @point, text, text, nil, (prediction if @trial.gains.known?(prediction)))]
      end

      def about_repeat(repeat)
        count = repeat.calls.round
        return "#{repeat.where} runs #{count} queries (#{repeat.name}). Load them at once." if repeat.query

        "#{repeat.where} makes #{count} calls#{" to #{repeat.name}" if repeat.name}. Make one in their place."
      end

      def about(place, share)
        if place.kind == :gc
          first = place.where&.then { |where| ", first at #{where}" }
          return "Garbage collection takes #{share} of the time. Allocate half as much#{first}."
        end

        remedy = place.kind == :wait ? "Halve that wait" : "Halve it, or cache it"
        "#{subject(place)} takes #{share} of the time. #{remedy}."
      end

      # A partial's name is its place.
      def subject(place)
        where = place.where
        name = Target.new(place.target).region? ? "The region #{place.name}" : place.name
        return "#{where}#{" (#{name})" if name}" if Target.new(place.target).place?

        where.nil? || where.start_with?("#{name}:") ? name : "#{name} at #{where}"
      end
    end
  end
end
