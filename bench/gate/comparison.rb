# frozen_string_literal: true

module GateBench
  # What the command says of two recordings, beside what was planted in the second.
  class Comparison
    FAULTS = { "n_plus_one" => %w[variants#index calls], "slowdown" => %w[orders#show held],
               "hog" => %w[countries#index hog] }.freeze
    SOURCE = "app/models/faults.rb"

    attr_reader :names, :status

    def initialize(folder, *names)
      @names = names
      paths = names.map { |name| File.join(folder, "#{name}.gvlrec") }
      output, errors, status = Open3.capture3(RbConfig.ruby, "-I#{Bench::ROOT}/lib", "#{Bench::ROOT}/exe/gvl_coz",
                                              "diff", "--fail-above", "10", "--json", *paths)
      @status = status.exitstatus
      @diff = output.empty? ? raise(errors) : JSON.parse(output)
    end

    def planted? = names.last.start_with?("planted")
    def machine = @diff.dig("gate", "machine", 0, "change")
    def throughput = @diff.dig("points", 0, "metrics", "throughput", "real")
    def moved? = %w[helps hurts].include?(throughput["verdict"])

    def check(fault)
      endpoint, metric = FAULTS.fetch(fault)
      @diff.dig("gate", "checks").find { _1["label"].end_with?(endpoint) && _1["metric"] == metric }
    end

    def caught?(fault)
      lines = File.readlines(File.join(__dir__, "../real/overlay", SOURCE), chomp: true)
      line = lines.index { |text| text.end_with?("# planted: #{fault}") } + 1
      status == 3 && @diff["regressions"].include?(check(fault)) && check(fault)["where"] == "#{SOURCE}:#{line}"
    end

    # The labels that were said to have regressed, and had no fault.
    def accused
      labels = @diff["regressions"].map { |found| found["label"] }.uniq
      planted? ? labels.reject { |label| label.end_with?(*FAULTS.values.map(&:first)) } : labels
    end

    def to_h = { names:, status:, machine:, throughput:, accused:, regressions: @diff["regressions"] }
  end
end
