# frozen_string_literal: true

require_relative "server_case"

class BundledCheck < ServerCase
  %i[newest oldest].product(%w[rack rails cost]) do |gems, kind|
    define_method("test_#{kind}_on_the_#{gems}_stack") do
      environment = stack.environment(gems).merge("SHOP_OUTPUT" => output)
      result = succeed("bundle", "exec", "ruby", File.join(__dir__, "#{kind}_cases.rb"),
                       env: environment, chdir: Shop::Bundles::ROOT, limit: 120)

      assert_match(/[1-9]\d* assertions, 0 failures, 0 errors/, result.out)
    end
  end

  def test_the_metrics_of_whole_processes
    result = succeed("bundle", "exec", "ruby", File.join(__dir__, "metrics_cases.rb"),
                     env: stack.environment(:newest), limit: 120)

    assert_match(/[1-9]\d* assertions, 0 failures, 0 errors/, result.out)
  end

  def test_a_wrong_mode_fails_at_boot
    server = puma(env: { "GVL_COZ_MODE" => "on" })
    await_log(server, /GVL_COZ_MODE must be one of off, measure, record, experiment, continuous, not "on"/)
    wait_until { !server.daemon.alive? }

    refute_predicate server.stop, :success?
  end
end
