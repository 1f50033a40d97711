# frozen_string_literal: true

require "test_helper"

# Lane: sleeping
class DoctorCommandTest < GvlCozTest
  def test_doctor_reports_each_check_and_a_verdict_that_matches_its_status
    result = gvl_coz("doctor")
    refused = gvl_coz("doctor", env: { "RUBY_MN_THREADS" => "1" })

    assert_equal %w[Ruby threads clock timers libunwind sampler experiment experiment],
                 result.out.scan(/^(?:ok|off|BAD) +(\w+)/).flatten
    assert_equal [!result.out.include?("BAD")] * 2, [result.status.success?, result.out.include?("can be trusted")]
    assert_match(/^BAD +threads.*M:N.*cannot be trusted/m, refused.out)
  end
end
