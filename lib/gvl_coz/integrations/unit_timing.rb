# frozen_string_literal: true

require_relative "log_words"
require_relative "../values/times"

module GvlCoz
  # Where one request's or job's time went: so far while it runs, and in all once it has finished.
  class UnitTiming < Times
    def initialize(unit)
      @unit = unit
      super()
    end

    # "request" or "job".
    def point = @unit.point

    # "posts#show", or the job's class. Nil until it is known.
    def label = @unit.label

    # From its arrival until a thread took it up. Nil if its arrival is not known.
    def queued = @unit.queued

    # Its time in Active Record's queries, and the same without the waits for the GVL inside them. That is nil
    # where a reply may have come during such a wait, at a time that nobody saw.
    def db = (@unit.db if measured?)
    def db_net = (@unit.db_net if measured?)

    # Whether an experiment was slowing the process during it, which makes its times untypical.
    def delayed? = @unit.delayed?

    # The seconds for which experiments held its own thread back.
    def delay = @unit.delay

    def held = @unit.held
    def waited = @unit.waited
    def measured? = @unit.measured?
    def to_h = @unit.to_h

    # As it stands in a log.
    def to_s = Integrations::LogWords.gvl(@unit)

    protected

    def counts = @unit.counts
  end
end
