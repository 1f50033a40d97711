# frozen_string_literal: true

require_relative "unit"
require_relative "../support/extension"

module GvlCoz
  UNPROFILED = true

  # While nothing follows the marks, each only checks its name, so that starting something never makes
  # it raise. The check is written out in each mark because YJIT then compiles it to nothing.
  module Marks
    # A nearer constant hides UNPROFILED meanwhile, so that no mark ever finds it missing.
    def self.follow(wanted)
      return if wanted == const_defined?(:UNPROFILED, false)

      wanted ? const_set(:UNPROFILED, false) : remove_const(:UNPROFILED)
    end

    # One unit of work is done.
    def progress(point)
      return if UNPROFILED && point.respond_to?(:to_sym)

      Native.progress(point) if Native.marking?(point)
    end

    # The block is one unit of work. It counts even if it raises.
    def latency(point, label: nil, arrived_at: nil)
      return yield if UNPROFILED && !arrived_at && point.respond_to?(:to_sym)

      unit = begin_unit(point)
      begin
        unit.label = label
        unit.arrived_at = arrived_at if arrived_at
        yield
      ensure
        unit.finish
      end
    end

    def begin_unit(point)
      return Unit::UNCOUNTED if UNPROFILED && point.respond_to?(:to_sym)

      Native.marking?(point) ? Unit.new(point, Native.begin_unit(point)) : Unit::UNCOUNTED
    end

    # rubocop:disable Style/ExplicitBlockArgument -- a block parameter would slow the unprofiled path

    # The block waits for work to arrive.
    def idle
      UNPROFILED ? yield : Native.idle { yield }
    end

    # The block is the target "region:NAME".
    def region(name)
      return yield if UNPROFILED && name.respond_to?(:to_sym)

      Native.marking?(name) ? Native.region(name) { yield } : yield
    end

    # rubocop:enable Style/ExplicitBlockArgument
  end

  extend Marks

  private_constant :UNPROFILED, :Marks
end
