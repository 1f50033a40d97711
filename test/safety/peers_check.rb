# frozen_string_literal: true

require_relative "helper"

# Beside another profiler, started before or after it, both get their data.
class PeersCheck < SafetyCheck
  # How each starts, and how it stops and counts what it saw.
  PEERS = {
    "vernier" => ["peer = Vernier::Collector.new(:wall, interval: 500).tap(&:start)",
                  "peer.stop.threads.values.sum { _1[:weights].sum }"],
    "stackprof" => ["StackProf.start(mode: :wall, interval: 500)", "StackProf.stop; StackProf.results[:samples]"],
    "gvltools" => ["GVLTools::GlobalTimer.enable; GVLTools::GlobalTimer.reset",
                   "GVLTools::GlobalTimer.monotonic_time.tap { GVLTools::GlobalTimer.disable }"]
  }.freeze

  PEERS.each do |name, (start, stop)|
    define_method(:"test_beside_#{name}") do
      outcomes = in_mode(:off, <<~RUBY, *load_paths(name), "-r#{name}")
        %i[measure record experiment].product([true, false]).map do |mode, ours_first|
          GvlCoz.mode = mode if ours_first
          #{start}
          GvlCoz.mode = mode unless ours_first
          Array.new(2) do
            background("worker") { 15.times { GvlCoz.latency(:job) { compute(1); Thread.pass } } }
          end.each(&:join)
          ours = findings if ours_first
          theirs = (#{stop})
          ours ||= findings
          troubles = ours.respond_to?(:warnings) ? ours.warnings.map(&:code).grep(/sampl|fault/) : []
          [theirs.positive?, ours.threads.count { _1.name == "worker" && _1.held.positive? }, troubles]
        end
      RUBY

      assert_equal [[true, 2, []]] * 6, outcomes
    end
  end

  private

  def load_paths(name)
    Gem::Specification.find_by_name(name).full_require_paths.map { |path| "-I#{path}" }
  rescue Gem::MissingSpecError
    ENV["CI"] ? flunk("#{name} is missing") : skip("#{name} needs BUNDLE_WITH=safety")
  end
end
