# frozen_string_literal: true

require "active_record"
require "gvl_coz"
require "gvl_coz/integrations/tuning/tuner"

# The work of both servers. It takes orders from a named pipe, and logs each unit's times, all in the folder TUNED.
module Tuned
  # Queries, and steps of computing after each.
  KINDS = { "waiting" => [6, 5_000], "computing" => [1, 200_000] }.freeze
  LOG = File.open(File.join(ENV.fetch("TUNED"), "units"), "a")

  # Gives the pool a fixed count for a while. The tuner's clock stands still meanwhile, and it sees none of that work.
  module Pinning
    class << self
      attr_accessor :session
    end

    def tick?
      Pinning.session = self
      @pinned || super
    end

    def pin(count)
      @pinned = true
      @pool.resize(count || @chooser.threads)
    end

    def unpin
      @pool.resize(@chooser.threads)
      @meter.read
      @pinned = false
    end
  end

  def self.now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

  def self.work(sent)
    began = now
    queries, steps = KINDS.fetch(@kind)
    ActiveRecord::Base.connection_pool.with_connection do |connection|
      queries.times do
        connection.select_value("SELECT 1")
        steps.times { |step| step * step }
      end
    end
    LOG.syswrite("#{sent} #{began} #{now}\n")
  end

  def self.obey(order, argument = nil)
    case order
    when "pin" then Pinning.session.pin(Integer(argument, exception: false))
    when "unpin" then Pinning.session.unpin
    else @kind = order
    end
  end

  @kind = "waiting"
  ActiveRecord::Base.establish_connection(ENV.fetch("DATABASE_URL"))
  GvlCoz.const_get(:Integrations)::Tuning::Session.prepend(Pinning)
  GvlCoz.config.mode = :measure
  GvlCoz.config.tune = :apply
  Thread.new { File.foreach(File.join(ENV.fetch("TUNED"), "orders")) { |line| obey(*line.split) } }
end
