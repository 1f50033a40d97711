# frozen_string_literal: true

require_relative "answers"
require_relative "../formats/question"
require_relative "../support/files"

module GvlCoz
  module Analyst
    # Answers the questions of the processes under `gvl_coz run` or `record`, so that they need start no helper.
    module Server
      POLL = 0.01

      class << self
        # Yields the folder to leave them in, or nil if there can be none.
        def open
          folder = make_folder or return yield nil
          File.open(folder) do |lock|
            lock.flock(File::LOCK_EX)
            thread = Thread.new { serve(folder) }
            yield folder
          ensure
            thread&.kill&.join
          end
        ensure
          Files.remove(folder) if folder
        end

        private

        def make_folder
          Files.make_private_folder(File.expand_path(Files.fresh_path))
        rescue FileError
          nil
        end

        def serve(folder)
          loop do
            Question.waiting_in(folder).each { |question| Answers.reply_to(question) }
            sleep POLL
          end
        end
      end
    end
  end
end
