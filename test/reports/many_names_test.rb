# frozen_string_literal: true

require "test_helper"
require "support/chunks"
require "support/reporting"

# Past 512 names of a kind, the rest are all "(other)". So are those whose names were lost with a killed process.
class ManyNamesTest < GvlCozTest
  include Reporting

  LABELS = Array.new(512) { "label #{_1}" }.freeze

  # About a third of its units have a label past the limit.
  def crowded(**) = MadeUpServer.new(labels: LABELS, spare_labels: 700, seconds: 2, **)

  def without_names(bytes, kind)
    Chunks.unpack(bytes).reject { _1.last.include?(%("kind":"#{kind}")) }.map { Chunks.pack(*_1) }.join
  end

  def assert_every_command_reads(path)
    assert_includes File.read(page(path), encoding: "UTF-8"), "(other)"
    assert_includes output("report", "--all", path) + output("whatif", "--all", path), "(other)"
    refute_empty json("diff", path, path)["points"]
    output("export", "--format", "perfetto", "-o", File.join(folder, "out.json"), path)
  end

  def test_the_labels_past_the_limit_have_one_row_and_one_prediction
    path = write("app.gvlrec", crowded.to_s)
    predictions = json("report", path)["label_predictions"]
    others = predictions.find { _1["label"] == "(other)" && _1["target"] == "region:render" }

    assert_in_delta(-0.45, others.dig("latency", "mean", "change"), 0.15)
    assert_every_command_reads(path)
  end

  def test_names_that_were_lost
    %w[points labels regions].each do |kind|
      assert_every_command_reads(write("#{kind}.gvlrec", without_names(MadeUpServer.new(seconds: 1).to_s, kind)))
    end
  end

  def test_another_processs_label_is_not_taken_for_those_past_the_limit
    quick = MadeUpServer.new(labels: %w[quick], seconds: 2).to_s(pid: 2, host: "web-2")
    alone, together = ["", crowded(query: 0.02).to_s].map do |slow|
      GvlCoz::Recording.load(write("app.gvlrec", quick + slow)).what_if(label: "quick").latency.mean.baseline
    end

    assert_in_epsilon alone, together
  end
end
