# frozen_string_literal: true

require_relative "made_up_segment"
require_relative "made_up_service"

# Folders of segments whose truth is known. A process has one worker, and each unit takes it 10 ms, 2 of them in Ruby.
module MadeUpFleet
  MIDNIGHT = Time.utc(2026, 5, 4).to_i
  HOUR = 3600

  # Units arrive at that rate for two seconds. Without one, there is a backlog, and 100 a second are done.
  def self.segment(rate = nil, **more)
    (@segments ||= {})[[rate, more]] ||=
      MadeUpSegment.new(MadeUpService.new(units: 2 * (rate || 100), period: rate && (1.0 / rate), **more).to_s)
  end

  # Each process writes one segment in every `every` seconds, at a random offset. Two share each host.
  def write_fleet(name, hours, segment = MadeUpFleet.segment, processes: 4, every: 900, pids: 0, **header)
    random = Random.new(1)
    starts = (hours.begin * HOUR).step((hours.end * HOUR) - 1, every).to_a
    (1..processes).to_a.product(starts).map do |number, start|
      host = "web-#{(number + 1) / 2}"
      segment.write(File.join(folder, name, host), at: MIDNIGHT + start + random.rand(every - 10.0), host:,
                                                   pid: pids + number, **header)
    end
  end

  def warning(report, code) = report["warnings"].find { _1["code"] == code }&.fetch("message")
  def ask(*arguments) = json("whatif", *arguments).dig("predictions", 0)
  def measured(*arguments) = json("whatif", "--threads", "1", *arguments)
  def refusal(*arguments) = command(*arguments).then { |result| [result.status, result.err] }

  # An old release until 03:00, and then a new one, whose busiest hour is from 04:00.
  def two_releases(old: "v1", new: "v2")
    write_fleet("day", 0..3, MadeUpFleet.segment(80), release: old)
    { 3..4 => 20, 4..5 => 50, 5..6 => 25 }.each do |hours, rate|
      write_fleet("day", hours, MadeUpFleet.segment(rate), release: new, pids: 10)
    end
    File.join(folder, "day")
  end
end
