# frozen_string_literal: true

require "test_helper"

# What a plan needs to allow for copy-on-write.
class ForkedMemoryTest < GvlCozTest
  def test_a_child_shares_what_it_has_not_written_since_it_was_forked
    skip "only Linux tells" unless File.exist?("/proc/self/smaps_rollup")
    alone, child = in_own_process(<<~RUBY)
      require "gvl_coz/support/process_facts"
      facts = GvlCoz.const_get(:ProcessFacts)
      kept, changed = Array.new(2) { "x" * 50_000_000 }
      [facts.forked_memory, IO.popen("-") do |pipe|
        next Marshal.load(pipe.read) if pipe

        changed.tr!("x", "y")
        $stdout.syswrite(Marshal.dump(facts.forked_memory))
      end].tap { kept.clear }
    RUBY

    assert_nil alone
    assert_includes 5e7..9e7, child.transform_keys(&:to_s).fetch("shared")
    assert_operator child.transform_keys(&:to_s).fetch("parent"), :>, 1e8
  end
end
