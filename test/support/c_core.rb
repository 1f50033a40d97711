# frozen_string_literal: true

# The C that needs no Ruby, its tests, and how to compile them.
module CCore
  EXTENSION = File.expand_path("../../ext/gvl_coz", __dir__)
  SOURCES = Dir["#{EXTENSION}/{core,support,offline}/**/*.c"].freeze
  TESTS = Dir[File.expand_path("../core/*_test.c", __dir__)].freeze
  FLAGS = %W[-I #{EXTENSION} -std=gnu11 -g -O1 -Wall -Wextra -Wno-unused-parameter -Werror -pthread].freeze
end
