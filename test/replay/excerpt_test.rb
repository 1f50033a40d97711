# frozen_string_literal: true

require "test_helper"
require "support/reporting"
require "zlib"

class ExcerptTest < GvlCozTest
  include Reporting

  def test_a_long_recording_gives_the_same_excerpt_however_it_was_saved
    bytes = MadeUpServer.new(seconds: 6, block: 500).to_s.b
    halves = [bytes[0, bytes.size / 2], bytes[(bytes.size / 2)..]]
    plain, *packed = [bytes, Zlib.gzip(bytes), halves.map { Zlib.gzip(_1) }.join].map do |saved|
      excerpt_report([write("long.gvlrec", saved)], 5000)
    end

    assert_includes plain[:warnings].map { _1[:code] }, "replayed_in_part"
    refute_empty plain[:predictions]
    packed.each { |report| assert_equal plain, report }
  end
end
