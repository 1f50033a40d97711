# frozen_string_literal: true

# The stored recordings of test/support/programs.rb, and what replaying a recording predicts.
module Replaying
  def stored(name) = GvlCoz::Recording.load(File.join(GvlCozTest::FIXTURES, "recordings/#{name}.gvlrec.gz"))

  def gain(recording, target = nil, **change)
    prediction = recording.what_if(speedup: target && { target => 0.5 }, **change)
    prediction.throughput.change or flunk prediction.reason
  end
end
