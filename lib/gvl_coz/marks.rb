# frozen_string_literal: true

require_relative "unit"

module GvlCoz
  UNPROFILED = true

  # While nothing follows the marks, each only checks its name, so that starting something never makes
  # it raise. The check is written out in each mark because YJIT then compiles it to nothing.
  module Marks
    # A holder hides UNPROFILED behind a nearer constant, so that no mark ever finds it missing.
    def self.hold(holder)
      @holders = @holders.to_a | [holder]
      const_set(:UNPROFILED, false) unless const_defined?(:UNPROFILED, false)
    end

    def self.release(holder)
      @holders = @holders.to_a - [holder]
      remove_const(:UNPROFILED) if @holders.to_a.empty? && const_defined?(:UNPROFILED, false)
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
