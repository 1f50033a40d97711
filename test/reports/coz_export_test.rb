# frozen_string_literal: true

require "test_helper"
require "support/reporting"

# Loads the export with the code of Coz's own viewer, from Debian's coz-profiler.
class CozExportTest < GvlCozTest
  include Reporting

  VIEWER = "/usr/share/coz-profiler/viewer/js/profile.js"
  READER = <<~JS.freeze
    const { readFileSync } = require("fs");
    const Profile = require("vm").runInNewContext(readFileSync("#{VIEWER}", "utf8") + "\\nProfile");
    const refuse = (title, message) => { throw new Error(message); };
    console.log(JSON.stringify(new Profile(readFileSync(0, "utf8"), null, null, () => 2, refuse).getSpeedupData(2)));
  JS
  NODE_PATH = "#{ENV.fetch("PATH")}:#{ENV.fetch("GVL_COZ_TOOLCHAIN", "#{ROOT}/.toolchain")}/viewer/node/bin".freeze

  def export(*paths) = File.join(folder, "out.coz").tap { output("export", "--format", "coz", "-o", _1, *paths) }

  # From a target, a point's name and a speedup, to what the viewer plots.
  def plotted(path)
    unless File.exist?(VIEWER) && NODE_PATH.split(":").any? { File.executable?("#{_1}/node") }
      method(ENV["CI"] ? :flunk : :skip).call("needs Node.js and Debian's coz-profiler")
    end
    targets = JSON.parse(succeed("node", "-e", READER, input: File.read(path), env: { "PATH" => NODE_PATH }).out)
    targets.flat_map { |target| target["progress_points"].flat_map { |point| curve(target["name"], point) } }.to_h
  end

  def curve(target, point)
    point["measurements"].map { [[target, point["name"], _1["speedup"]], _1["progress_speedup"]] }
  end

  def test_the_viewer_draws_our_curves
    paths = [fleet_profile, server_recording]
    drawn = plotted(export(*paths)).reject { |(_target, _point, speedup), _| speedup.zero? }
    predictions = json("report", *paths)["predictions"].select { _1["target"] }

    assert_equal predictions.size * 2, drawn.size
    predictions.each do |each|
      target, point, speedup = each.values_at("target", "point", "speedup")
      names = each["engine"] == "live" ? ["", " (mean latency)"] : [" (replay)", " (mean latency, replay)"]
      saved, latency = names.map { drawn.fetch([target, point + _1, target == "gvl" ? 1 : speedup]) }

      assert_in_delta each.dig("throughput", "change"), saved / (1 - saved), 1e-6
      assert_in_delta each.dig("latency", "mean", "change"), latency, 1e-6
    end
  end

  def test_names_cannot_add_fields_or_records
    profile = MadeUpProfile.new({ "region:a\tspeedup=9\nb" => 0.2 }, rounds: 6, point: "x\ty=1")

    assert_includes plotted(export(write("odd.jsonl", profile.to_s))), ['region:a\tspeedup=9\nb', 'x\ty=1', 0.5]
  end

  def test_a_profile_with_no_answer_exports_nothing
    path = write("open.jsonl", MadeUpProfile.new({ "region:db" => 0.5 }, rounds: 6, placebo: 0.66).to_s)
    result = command("export", "--format", "coz", "-o", "#{folder}/out.coz", path)

    assert_equal [1, false], [result.status, File.exist?("#{folder}/out.coz")]
    assert_match(/arrives at its own pace.*no prediction to export/m, result.err)
  end
end
