# frozen_string_literal: true

require_relative "../stacks/target"

module GvlCoz
  module Reports
    # The line of each template that takes most time, with all that it calls.
    class CostlyLines
      # A profile has no stacks, so there the lines in its `ranking` are all that is known.
      def initialize(models, ranking)
        @models = models
        @ranking = ranking
      end

      def in_template(path) = heaviest(recorded, path) || heaviest(ranked, path)

      private

      def heaviest(weights, path) = weights.select { |line, _| line.file == path }.max_by(&:last)&.first&.line
      def lines(weights) = weights.map { |name, weight| [Target.new(name), weight] }.select { _1.first.place? }
      def ranked = @ranked ||= lines(@ranking.map { |rank| [rank[:target], rank[:share].to_f] })

      def recorded
        @recorded ||= lines(@models.each_with_object(Hash.new(0.0)) { |model, seconds| add(model, seconds) })
      end

      def add(model, seconds)
        paths = model.paths
        model.expenses.group_by { |row| paths.own(row.stack) }.each do |innermost, rows|
          own = Enumerator.produce(innermost) { |stack| paths.own_caller(stack) }.take_while(&:positive?)
          time = Float(rows.sum(0.0, &:own_time))
          targets = own.select { |stack| paths.template?(stack) }.flat_map { |stack| paths.targets(stack) }
          targets.uniq.each { |target| seconds[target] += time }
        end
      end
    end
  end
end
