# frozen_string_literal: true

require_relative "../stacks/scope"
require_relative "../stacks/target"

module GvlCoz
  module Analysis
    # The part of a profile that --label and --scope ask about. Its experiments are done, so a scope can only filter.
    class Focus
      attr_reader :label

      def initialize(dataset, label: nil, scope: nil)
        @dataset = dataset
        @label = label && Text.valid(label.to_s)
        @scope = scope && Scope.new(scope)
      end

      def points = @points ||= @dataset.points.select { |point| label.nil? || @dataset.labels(point).include?(label) }

      # As with `gvl_coz run --scope`, the targets that are in no file stay.
      def targets(all)
        scope = @scope or return all
        all.select { |target| files(target).then { |own| own.empty? || own.any? { |file| scope.include?(file) } } }
      end

      def warnings
        return [] unless @scope

        all = @dataset.targets
        unplaced = all.count { |target| Target.new(target).kind == "method" && files(target).empty? }
        kept = " It keeps #{Text.count(unplaced, "method")} whose file is not known." if unplaced.positive?
        [["scope_filters", "A profile's targets were chosen while it ran, so --scope can only leave some out: " \
                           "#{all.size - targets(all).size} of #{all.size}.#{kept} To look for others, use " \
                           "`gvl_coz run --scope`, or a recording."]]
      end

      private

      # An older profile has only the target's own spelling to go by, in which a template is its path.
      def files(spelling)
        noted = @dataset.runs.flat_map { |run| run.files_of(spelling) }
        return noted if noted.any?

        target = Target.new(spelling)
        return [target.file] if target.place?

        target.kind == "method" && target.name.b.match?(%r{\A[^#]*/[^#]*\z}n) ? [target.name] : []
      end
    end
  end
end
