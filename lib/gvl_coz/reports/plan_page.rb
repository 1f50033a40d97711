# frozen_string_literal: true

require_relative "document"
require_relative "plan_text"

module GvlCoz
  module Reports
    # A plan as a page of its own, or as the data for a section of the report's page.
    class PlanPage
      def initialize(plan)
        @plan = plan.to_h
        @curves = plan.curves
        @text = PlanText.new(@plan)
      end

      def data = { **@plan, curves: @curves, question: @text.question, answer: @text.answer, rows: @text.rows }

      def to_s
        Document.new("gvl_coz plan: #{@plan[:point]}", { plan: data, version: VERSION }, %w[plan.js plan_page.js],
                     @text.to_s).to_s
      end
    end
  end
end
