# frozen_string_literal: true

# The C half of `rake fuzz`. It counts inputs and not seconds, so that one seed is always the same run.
require "fileutils"
require "json"
require "tmpdir"
require_relative "../support/made_up_service"

module Fuzz
  ROOT = File.expand_path("../..", __dir__)
  EXTENSION = File.join(ROOT, "ext/gvl_coz")
  FINDINGS = File.join(ROOT, "tmp/fuzz")
  FLAGS = %w[-std=gnu11 -gline-tables-only -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
             -fno-sanitize-coverage=trace-cmp].freeze
  KNOB_BYTES = 12
  LONGEST_INPUT = 16_384
  INPUTS_A_SECOND = 60

  def self.blocks(recording)
    recording.b.split(/(?=gvl_coz\.recording\0)/n).select { |chunk| chunk[19] == "E" }.map { |chunk| chunk[36..] }
  end

  def self.seeds
    services = [{}, { period: 0.012 }, { locked: true }, { period: 0.02, burst: 3, stamped: false }]
    made_up = services.map { |options| MadeUpService.new(units: 45, **options).to_s }
    [*made_up, File.binread(File.join(ROOT, "test/fixtures/recording-v1.gvlrec"))].flat_map { |each| blocks(each) }
  end

  def self.write_corpus(folder)
    random = Random.new(1)
    seeds.product([*0..3]).each_with_index do |(block, _variant), number|
      File.binwrite(File.join(folder, number.to_s), "#{random.bytes(KNOB_BYTES - 1)}\0".b + block)
    end
  end

  def self.call(seed, seconds)
    FileUtils.mkdir_p(FINDINGS)
    fuzzer = File.join(FINDINGS, "recording_fuzzer")
    sources = [File.join(__dir__, "recording_fuzzer.c"), *Dir["#{EXTENSION}/{core,support,offline}/**/*.c"]]
    system("clang", *FLAGS, "-I", EXTENSION, *sources, "-lm", "-o", fuzzer) or abort "rake fuzz needs clang's libFuzzer"
    Dir.mktmpdir("corpus") do |corpus|
      write_corpus(corpus)
      options = { seed:, runs: (seconds * INPUTS_A_SECOND).round, max_len: LONGEST_INPUT, timeout: 40, reload: 0,
                  rss_limit_mb: 2048, artifact_prefix: "#{FINDINGS}/" }
      report(IO.popen([*launcher, fuzzer, *options.map { |pair| "-#{pair.join("=")}" }, corpus], err: %i[child out],
                      &:read))
    end
  end

  # Addresses steer libFuzzer, and older sanitizers crash at random where they vary.
  def self.launcher = system("setarch", "-R", "true", %i[out err] => File::NULL) ? %w[setarch -R] : []

  def self.report(output)
    abort output.scrub.lines.grep_v(/\A#\d+\t|NEW_FUNC/).join unless Process.last_status.success?
    puts "libFuzzer: #{output.scrub[/^#\d+\tDONE.*/]}"
  end
end

Fuzz.call(Integer(ENV.fetch("SEED", 1)), Float(ENV.fetch("SECONDS", 30)))
