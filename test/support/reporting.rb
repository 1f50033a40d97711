# frozen_string_literal: true

require "gvl_coz/cli"
require_relative "made_up_profile"
require_relative "made_up_server"

# The commands that only read files, run in this process, and made-up files for them to read.
module Reporting
  CLI = GvlCoz.const_get(:CLI)
  LABELS = %w[posts#show posts#index].freeze

  def command(*arguments)
    status = nil
    out, err = capture_io { status = CLI.start(arguments) }
    Processes::Result.new(out, err, status)
  end

  def output(*arguments) = command(*arguments).tap { |result| assert_equal 0, result.status, result }.out
  def json(name, *arguments) = JSON.parse(output(name, "--json", *arguments))

  # The JSON report of a recording that is replayed in part if it has more events than this.
  def excerpt_report(paths, most_events)
    reports = GvlCoz.const_get(:Reports)
    reports::JsonReport.new(reports::Findings.new(replay: CLI::Inputs.replay(paths, most_events:))).to_h
  end

  def squeeze(text) = text.split.join(" ")

  # Web processes on two hosts, and a job process with other targets.
  def fleet_profile
    web = { "region:render" => 0.9, "region:db" => 0.0 }
    small = { rounds: 8, rate: 200, noise: 0.005 }
    runs = [1, 2].map do |seed|
      MadeUpProfile.new(web, **small, seed:, point: "request", labels: LABELS, speedups: [0.25, 0.5],
                                      header: { host: "web-#{seed}" })
    end
    write("app.jsonl", [*runs, MadeUpProfile.new({ "event:http" => 0.4 }, **small, seed: 3, labels: ["MailJob"])].join)
  end

  def server_recording(name = "app.gvlrec", **options) = write(name, MadeUpServer.new(**options).to_s)

  def page(*arguments)
    File.join(folder, "report.html").tap { |path| output("report", "--html", path, *arguments) }
  end

  def page_data(path) = JSON.parse(File.read(path, encoding: "UTF-8")[%r{id="data">(.*?)</script>}m, 1])
end
