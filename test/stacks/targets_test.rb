# frozen_string_literal: true

require "test_helper"

# Targets that need no marks. The truths come from arithmetic, with wide margins.
# Lane: sleeping
class TargetsTest < GvlCozTest
  SHOP = File.join(FIXTURES, "shop.rb")

  def test_a_method_a_line_and_a_wait_that_are_the_same_sleep
    line = File.readlines(SHOP).index { |text| text.include?("sleep") } + 1
    targets = ["method:Shop#query", "line:fixtures/shop.rb:#{line}", "wait:fixtures/shop.rb:#{line}"]
    changes = in_own_process(<<~RUBY, "-r#{SHOP}")
      workers(2) { 2.times { Shop.new.query }; sleep 0.002; GvlCoz.progress(:job) }
      profile = profile_until_narrow(#{targets})
      #{targets}.map { |target| profile.predict(target).throughput.change }
    RUBY

    changes.each { |change| assert_in_delta 0.65, change, 0.3 }
  end

  def test_a_misspelt_method_gets_the_nearest_names
    assert_match(/never entered.*nearest names: method:Shop#render/, in_own_process(<<~RUBY, "-r#{SHOP}"))
      workers(1) { Shop.new.serve; sleep 0.004; GvlCoz.progress(:job) }
      GvlCoz.profile(targets: ["method:Shop#rendr"]) { sleep 1.5 }.warnings.map(&:message).join("\\n")
    RUBY
  end
end
