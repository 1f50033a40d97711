# frozen_string_literal: true

require_relative "unit"

# The marks. Each decides in one call whether a profile is running, and otherwise only yields.
module GvlCoz
  class << self
    # One unit of work is done.
    def progress(point)
      Native.progress(point) if Native.marking?(point)
    end

    # The block is one unit of work. It counts even if it raises.
    def latency(point, label: nil)
      return yield unless Native.marking?(point)

      unit = Unit.new(point, label, Native.begin_unit)
      begin
        yield
      ensure
        unit.finish
      end
    end

    def begin_unit(point, label: nil)
      Native.marking?(point) ? Unit.new(point, label, Native.begin_unit) : Unit::UNCOUNTED
    end

    # rubocop:disable Style/ExplicitBlockArgument -- a block parameter would slow the idle path

    # The block waits for work to arrive.
    def idle
      Native.profiling? ? Native.idle { yield } : yield
    end

    # The block is the target "region:NAME".
    def region(name)
      Native.marking?(name) ? Native.region(name) { yield } : yield
    end

    # rubocop:enable Style/ExplicitBlockArgument
  end
end
