# frozen_string_literal: true

require_relative "helper"

# Whatever gvl_coz has seen on a stack, or as a thread, can be collected as if it had not.
class KeptAliveCheck < SafetyCheck
  EACH_KIND = 12

  # Each kind ties the row to some code, and calls `work` from that code. A unit's longest hold keeps its stack.
  PROGRAM = <<~RUBY.freeze
    Thread.report_on_exception = false
    def work = spin_for(0.0025) || Thread.pass
    module Presenter; def show = work; end
    def on_a_thread(row) = Thread.new { (Thread.current[:row] = row).then { work }.then { yield } }
    kinds = {
      singleton: ->(row, _) { (def row.show = work) && row.show },
      new_name: ->(row, n) { row.instance_eval("def show\#{n} = work; show\#{n}") },
      extended: ->(row, _) { row.extend(Presenter).show },
      c_method: ->(row, n) { row.define_singleton_method("c\#{n}", Array.instance_method(:each)).then { row.send(_1) { work } } },
      own_class: ->(row, _) { Class.new { @row = row; def show = work }.new.show },
      evaluated: ->(row, n) { Module.new { const_set(:ROW, row) }.module_eval("self::ROW && ROW && work", "file\#{n}") },
      returned: ->(row, _) { on_a_thread(row) { row }.join },
      raised: ->(row, _) { on_a_thread(row) { raise "no" }.join rescue nil },
      killed: ->(row, _) { on_a_thread(row) { Thread.current.kill }.join }
    }
    rows = ObjectSpace::WeakMap.new
    waiter = background { loop { Thread.pass } }
    GvlCoz.progress(:job)
    wait_until(60) { GvlCoz.mode == :measure || GvlCoz.const_get(:Native).frames(0).any? }
    Thread.new do
      kinds.each do |kind, use|
        #{EACH_KIND}.times do |n|
          GvlCoz.latency(:job, label: "\#{kind} \#{n}") { use.call([n].tap { rows[_1] = kind }, n) }
        end
      end
    end.join
    GC.start
    rows.values.tally.tap { stop_threads && findings }
  RUBY

  # Ruby's own caches hold the last one or two of a kind.
  in_each_mode :one_collection_frees_what_was_on_the_stacks do |mode|
    assert_empty(in_mode(mode, PROGRAM).select { |_kind, alive| alive > EACH_KIND / 4 })
  end

  # There are more of them than a table of frames has places.
  def test_blame_keeps_naming_frames_beside_endless_new_methods
    first, last = in_mode(:measure, <<~'RUBY')
      def work = spin_for(0.0021) || Thread.pass
      def early = work
      def late = work
      background { loop { Thread.pass } }
      Thread.pass
      GvlCoz.latency(:job, label: "first") { early }
      280.times do |round|
        source = Array.new(125) { |level| "def m#{round}_#{level} = m#{round}_#{level + 1}" }.join(";")
        chain = Object.new.tap { _1.instance_eval("#{source}; def m#{round}_125 = work") }
        GvlCoz.latency(:job, label: "churn") { chain.send("m#{round}_0") }
      end
      GvlCoz.latency(:job, label: "last") { late }
      findings.long_holds.to_h { [_1.holder, _1.stack.join("\n")] }.values_at("first", "last")
    RUBY

    assert_match(/Thread.pass.*:\d+ in Object#early/m, first)
    assert_match(/:\d+ in Object#late/, last)
  end
end
