# frozen_string_literal: true

require "test_helper"

# These take too long for every run of the tests, so `rake test:safety` runs them. None depends on speed.
class SafetyCheck < GvlCozTest
  MODES = %i[measure record experiment].freeze

  # `findings` ends the mode, and returns its snapshot, recording or profile.
  PRELUDE = <<~RUBY
    GvlCoz.config.output = "out"
    def findings
      mode = GvlCoz.mode
      return GvlCoz.snapshot.tap { GvlCoz.mode = :off } if mode == :measure

      GvlCoz.mode = :off
      (mode == :record ? GvlCoz::Recording : GvlCoz::Profile).load(GvlCoz.mode_output)
    end
  RUBY

  def self.in_each_mode(name, modes = MODES, &check)
    modes.each { |mode| define_method(:"test_#{name}_in_#{mode}") { instance_exec(mode, &check) } }
  end

  def script(mode, code) = "#{PRELUDE}GvlCoz.mode = #{mode.inspect}\n#{code}"
  def in_mode(mode, code, *, **) = in_own_process(script(mode, code), *, limit: 120, **)
end
