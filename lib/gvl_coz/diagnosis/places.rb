# frozen_string_literal: true

require_relative "repeated_calls"
require_relative "../analysis/candidates"
require_relative "../stacks/target"

module GvlCoz
  module Diagnosis
    # The places that someone could edit to speed up one kind of unit, most promising first. None shares its time.
    class Places
      # `seconds` is what it covers, and `repeat` is for a repeated call.
      Place = Struct.new(:kind, :target, :speedup, :seconds, :where, :name, :repeat)

      # Of the units' own time. Less is not worth an edit, and a region with more is the whole unit.
      SMALLEST = 0.02
      WHOLE = 0.9

      # Of the smaller one's time. GC and lost samples put a little of anything under anything else.
      OVERLAP = 0.1

      # Of its time. With more outside Ruby, it is a wait.
      WAITING = 0.8

      # It is known how to remove a repeated call, and only hoped that other code can be halved. And a region is a
      # place that the user has chosen.
      PREFERENCE = { "calls" => 2.0, "region" => 1.2 }.tap { |weights| weights.default = 1.0 }.freeze

      attr_reader :own_time

      # `too_wide` has targets that are no place to edit.
      def initialize(models, label, too_wide)
        @models = models
        @label = label
        @too_wide = too_wide
        @own_time = models.sum(1e-9) do |model|
          model.expenses.sum(0.0) { |row| label.nil? || (row.of_job && row.label == label) ? row.own_time : 0.0 }
        end
      end

      def best(count)
        places = [*repeats, *marked, *sampled, place(Target::GC)].select { _1.seconds >= SMALLEST * own_time }
        places.sort_by { |place| [-promise(place), place.target] }.each_with_object([]) do |place, chosen|
          chosen << place if chosen.size < count && chosen.none? { |other| overlap?(place, other) }
        end
      end

      private

      def promise(place) = place.seconds * place.speedup * PREFERENCE[Target.new(place.target).kind]
      def covers(*targets) = @models.to_h { |model| [model, model.cover(targets, @label)] }
      def seconds_in(*targets) = covers(*targets).values.sum(0.0, &:all)

      def overlap?(one, other)
        shared = one.seconds + other.seconds - seconds_in(one.target, other.target)
        shared > OVERLAP * [one.seconds, other.seconds].min
      end

      def repeats
        RepeatedCalls.new(@models, @label).to_a.map do |repeat|
          target = "calls:#{repeat.where}"
          Place.new(:repeated_call, target, repeat.speedup, seconds_in(target), repeat.where, repeat.name, repeat)
        end
      end

      def sampled
        found = Analysis::Candidates.new(@models.map { _1.samples(@label) }, own_time, except: @too_wide).editable
        found = found.map { |target| @models.fetch(0).stand_in(target) || target }.uniq - @too_wide.to_a
        found.select { |target| Target.new(target).valid? }.map { |target| place(target) }
      end

      def marked
        regions = @models.flat_map { |model| model.regions.keys }.uniq.reject { |target| Target.new(target).event? }
        regions.map { |target| place(target) }.select { |place| place.seconds < WHOLE * own_time }
      end

      def place(target)
        all = covers(target)
        seconds = all.values.sum(0.0, &:all)
        kind = all.values.sum(0.0, &:outside) >= WAITING * seconds ? :wait : :code
        model, cover = all.max_by(1) { |_model, own| own.all }.fetch(0)
        where, name = locate(Target.new(target), model, cover.stack)
        Place.new(target == Target::GC ? :gc : kind, target, Target::USUAL_SPEEDUP, seconds, where, name)
      end

      # Its line and its name, from the stack with most of its time.
      def locate(target, model, stack)
        paths = model.paths
        return [paths.where(stack), paths.method_name(stack)] if target.to_s == Target::GC
        return [paths.where(entry(target, paths, stack)), target.name] unless target.place?

        [target.name, target.kind == "wait" ? model.service_name(stack) : paths.library_call(stack)]
      end

      def entry(target, paths, stack)
        paths.outwards(stack).find do |outer|
          target.region? ? paths.recorded_name(outer) == "GvlCoz.region" : paths.frame(outer).name == target.name
        end || stack
      end
    end
  end
end
