# frozen_string_literal: true

module GvlCoz
  module Planning
    # The few recorded processes that are replayed: those whose units cost most nearly what the units of all did.
    class Sample
      # More are taken until they have so many timed units, since a short segment has too few for a p95.
      ENOUGH = 300
      MOST = 6

      attr_reader :models

      def initialize(fleet)
        @usual = costs(fleet.models)
        nearest = fleet.models.min_by(MOST) { |model| distance([model]) }
        @models = nearest.each_with_object([]) do |model, taken|
          taken << model if taken.sum { |one| one[:timed_visits] } < ENOUGH
        end
      end

      def first = models.fetch(0)
      def total(fact) = models.sum { |model| model[fact] }
      def ratio(fact, other) = Float(total(fact)) / Float([total(other), 1e-9].max)

      # The seconds that a job takes with nothing in its way.
      def job_length = costs(models).fetch(0)

      # How far their units' cost is from that of all, as a logarithm.
      def error = distance(models)

      private

      def distance(some) = costs(some).zip(@usual).map { |own, usual| Math.log(own / usual.to_f).abs }.max.to_f

      # Of a job: all of its time, and that with the GVL, where that is enough to matter.
      def costs(some)
        jobs = some.sum { |model| model[:jobs] }
        length = some.sum(1e-9) { |model| Float(model[:job_lengths].first * model[:jobs]) }
        [length / jobs, [some.sum(0.0) { |model| Float(model[:held]) }, length / 100].max / jobs]
      end
    end
  end
end
