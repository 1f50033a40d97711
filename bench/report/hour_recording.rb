# frozen_string_literal: true

require_relative "../../test/support/made_up_server"

# A made-up recording of one process for an hour. Every copy of it has the same events.
class HourRecording
  def initialize(point, labels, rate)
    @server = MadeUpServer.new(point:, labels:, seconds: 3600, threads: 4, queries: 3, query: 4.0 / rate / 3.3)
  end

  def text(pid) = @server.to_s(pid:, host: "host-#{pid / 4}")
end
