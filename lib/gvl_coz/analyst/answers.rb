# frozen_string_literal: true

module GvlCoz
  module Analyst
    # Answers a running process's Question. It loads only what the topic needs, since a helper starts afresh each time.
    module Answers
      class << self
        def reply_to(question)
          question.reply(answer(question, question.take))
        rescue SystemCallError
          nil # The process has stopped waiting, and taken its question away.
        end

        private

        def answer(question, facts)
          case facts.fetch(:topic)
          when :targets then Parts.load("analyst/target_search").then { TargetSearch.new(question, facts).to_h }
          when :standing then Parts.load("analyst/leaders").then { Leaders.new(facts).to_h }
          else Parts.load("analyst/samply_markers").then { SamplyMarkers.new(facts).write }
          end
        rescue StandardError, NoMemoryError => e
          { error: "#{e.message} (#{e.class})" }
        end
      end
    end
  end
end
