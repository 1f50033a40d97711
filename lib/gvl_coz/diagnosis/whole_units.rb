# frozen_string_literal: true

module GvlCoz
  module Diagnosis
    # The targets that stand for a whole action, job or page. "Make it all faster" is nothing that anyone can edit.
    module WholeUnits
      # Each calls an action or a job.
      DISPATCH = /#(?:send_action|_perform_job|execute_job)\z/
      RENDERING = /\AActionView::TemplateRenderer#render\z/
      JOB = /[#.]perform\z/

      class << self
        def in(paths)
          found = Set.new
          seen = {}
          (1...paths.size).each do |stack|
            found << paths.targets(stack).first if whole_method?(paths, stack)
            next unless DISPATCH.match?(paths.recorded_name(stack)) || RENDERING.match?(paths.recorded_name(stack))

            paths.outwards(stack).each { |outer| seen[outer] ||= found.merge(paths.targets(outer)) }
          end
          found
        end

        private

        def whole_method?(paths, stack)
          frame = paths.frame(stack)
          return false unless frame.own && frame.name
          return !paths.partial?(stack) if paths.template?(stack)

          callers = [paths.parent(stack), paths.parent(paths.parent(stack))]
          JOB.match?(frame.name) || callers.any? { |outer| DISPATCH.match?(paths.recorded_name(outer)) }
        end
      end
    end
  end
end
