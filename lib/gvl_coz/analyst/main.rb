# frozen_string_literal: true

# The helper process: it answers the one question in the folder that it is given, and ends.
require_relative "../../gvl_coz"
require_relative "answers"
require_relative "../formats/question"

GvlCoz.const_get(:Analyst)::Answers.reply_to(GvlCoz.const_get(:Question).new(ARGV.fetch(0)))
