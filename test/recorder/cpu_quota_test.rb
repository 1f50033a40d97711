# frozen_string_literal: true

require "test_helper"
require "gvl_coz/support/cpu_quota"

# The layouts of cgroups that hosts and container runtimes have. test/safety/platform_check.rb uses a real one.
class CpuQuotaTest < GvlCozTest
  QUOTA = GvlCoz.const_get(:CpuQuota)
  UNIFIED = "30 20 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

  def find(mounts, membership, files)
    QUOTA.find(QUOTA.mounts(mounts)) { |path| files.merge("/proc/self/cgroup" => membership)[path] }
  end

  def test_the_tightest_of_nested_limits_counts_and_keeps_its_fraction
    files = { "/cg/pods/cpu.max" => "400000 100000\n", "/cg/pods/web/cpu.max" => "75000 50000\n",
              "/cg/pods/web/app/cpu.max" => "max 100000\n", "/cg/other/cpu.max" => "1000 100000\n",
              "/cg/pods/web/cpu.stat" => "usage_usec 3000000\nnr_throttled 9\nthrottled_usec 500000\n" }
    quota = find(UNIFIED, "0::/pods/web/app\n", files)

    assert_in_delta 1.5, quota.cores
    assert_equal({ throttled: 0.5, group: 3.0 }, quota.counters(&files))
    assert_in_delta 0.5, find(UNIFIED, "0::/\n", "/cg/cpu.max" => "50000 100000\n").cores
  end

  def test_version_1_in_a_container_that_sees_only_its_own_group
    mounts = "#{UNIFIED}31 20 0:27 /docker/ab /set ro - cgroup cgroup rw,cpuset\n" \
             "32 20 0:28 /docker/ab /my\\040cg ro master:9 - cgroup cgroup rw,cpu,cpuacct\n"
    files = { "/my cg/cpu.cfs_quota_us" => "250000\n", "/my cg/cpu.cfs_period_us" => "100000\n",
              "/my cg/job/cpu.cfs_quota_us" => "-1\n", "/my cg/cpuacct.usage" => "2000000000\n",
              "/my cg/cpu.stat" => "nr_periods 7\nthrottled_time 250000000\n" }
    quota = find(mounts, "5:cpuset:/docker/ab\n4:cpu,cpuacct:/docker/ab/job\n0::/\n", files)

    assert_in_delta 2.5, quota.cores
    assert_equal({ throttled: 0.25, group: 2.0 }, quota.counters(&files))
  end

  def test_what_is_not_ours_or_makes_no_sense_is_no_quota
    assert_nil find(nil, nil, {})
    assert_nil find(UNIFIED, "0::/../other\n", "/cg/cpu.max" => "50000 100000\n")
    ["", "max", "5000 0", "\xff".b].each { |text| assert_nil find(UNIFIED, "0::/\n", "/cg/cpu.max" => text) }
  end
end
