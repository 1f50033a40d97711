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
    def delayed? = @unit.reading[1]

    # The seconds for which experiments held its own thread back.
    def delay = @unit.reading[2]

    def to_h
      counts, delayed, delay = @unit.reading
      db, db_net = counts.empty? ? [] : [@unit.db, @unit.db_net]
      Times.new(counts).to_h.merge!(point:, label:, db:, db_net:, queued:, delayed:, delay:)
    end

    # As it stands in a log.
    def to_s = Integrations::LogWords.gvl(to_h)

    protected

    def counts = @unit.reading[0]
  end
end
