# frozen_string_literal: true

require "test_helper"

# Lane: sleeping
class EndToEndTest < GvlCozTest
  SHOP = File.join(FIXTURES, "shop.rb")

  # Halving 0.6 s of naps would double the speed of a Ruby that started at once, and add a third if it took as long.
  def test_end_to_end_makes_the_whole_run_the_unit
    script = "150.times { Shop.new.query }; print '.'"
    result = gvl_coz("run", "-o", "shop.jsonl", "--end-to-end", "--repeat", "11", "--", RbConfig.ruby, "-r#{SHOP}",
                     "-e", script)
    prediction = GvlCoz::Profile.load(File.join(folder, "shop.jsonl")).predictions.first

    assert_match(/\A(method:Shop#query|wait:.*shop.rb:\d+)\z/, prediction.target)
    assert_equal ["." * 11, "run"], [result.out, prediction.point]
    assert_includes 0.25..1.1, prediction.throughput.change
    assert_equal 3, gvl_coz("run", "--end-to-end", "--", RbConfig.ruby, "-e", "exit 3").status.exitstatus
  end
end
