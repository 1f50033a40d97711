# frozen_string_literal: true

require "test_helper"

class BuildOptionsCheck < GvlCozTest
  def test_without_libunwind_native_targets_say_what_to_install
    FileUtils.cp_r(Dir["#{ROOT}/lib/gvl_coz*"], FileUtils.mkdir_p("#{folder}/lib").first)
    succeed(RbConfig.ruby, "#{ROOT}/ext/gvl_coz/extconf.rb", "--disable-libunwind")
    succeed("make", "-j2", "CFLAGS=-fPIC", limit: 120)
    FileUtils.cp(Dir["#{folder}/gvl_coz.{so,bundle}"], "#{folder}/lib/gvl_coz/#{RUBY_VERSION}")
    report = succeed(RbConfig.ruby, "-Ilib", "-rgvl_coz", "-e", <<~RUBY).out
      targets = ["native:deflate", "method:Kernel#sleep"]
      GvlCoz.profile(targets:) { 300.times { sleep 0.002; GvlCoz.progress(:job) } }.warnings.each { puts _1.message }
    RUBY

    assert_match(/no native: targets.*libunwind/, report)
    refute_match(/Kernel#sleep was never entered/, report)
  end
end
