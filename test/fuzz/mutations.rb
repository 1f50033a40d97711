# frozen_string_literal: true

# The Ruby half of `rake fuzz`: damaged profiles and recordings, through the readers and all that
# comes after them. Each must give a report or one of the gem's own errors.
require "fileutils"
require "json"
require "timeout"
require "zlib"
require "gvl_coz"

module Fuzz
  class Mutations
    FIXTURES = File.expand_path("../fixtures", __dir__)
    INPUT = File.expand_path("../../tmp/fuzz/mutated", __dir__)
    FILES_A_SECOND = 6
    TIME_LIMIT = 60
    VALUES = ["0", "-1", "0.5", "1e-300", "1e300", "-1e300", "999999999999999", "4611686018427387904", "null", "true",
              '""', '"\\u0000"', '"region:"', "[]", "[[]]", "{}", "[" * 200].freeze
    VALUE = /(?<=[:,\[])(?:-?[\d.]+(?:e-?\d+)?|null|true|false|"[^"]*"(?!:))/n
    CHUNK = /(?=gvl_coz\.recording\0)/n

    def initialize(seed)
      @random = Random.new(seed)
      @profile = File.binread("#{FIXTURES}/profile-v1.jsonl")
      @recording = File.binread("#{FIXTURES}/recording-v1.gvlrec")
    end

    def call(seconds)
      FileUtils.mkdir_p(File.dirname(INPUT))
      outcomes = Array.new((seconds * FILES_A_SECOND).ceil) do
        [attempt(spoil(change_values(@profile))) { report_on_profile },
         attempt(spoil(change_chunks)) { report_on_recording }]
      end
      tallies = outcomes.transpose.map(&:tally)
      puts "Mutated profiles: #{tallies.first}; recordings: #{tallies.last}"
      abort "None was read, so the reports went untested." unless tallies.all? { _1[:read] }
    end

    private

    def attempt(bytes, &)
      File.binwrite(INPUT, bytes)
      Timeout.timeout(TIME_LIMIT, &)
      :read
    rescue GvlCoz::Error
      :refused
    rescue StandardError, NoMemoryError, SystemStackError => e
      abort "#{e.full_message}The file is #{INPUT}"
    end

    def report_on_profile = GvlCoz::Profile.load(INPUT).then { JSON.generate(_1.to_h) + _1.to_s }

    def report_on_recording
      recording = GvlCoz::Recording.load(INPUT)
      JSON.generate([recording.to_h, recording.to_s, recording.what_if(threads: 2, point: recording.points.first).to_h])
      JSON.generate([*recording.causes, *recording.fixes].map(&:to_h))
      recording.export("#{INPUT}.json", format: pick(%i[firefox perfetto pprof]), to: 0.05)
    end

    def pick(list) = list.sample(random: @random)
    def several(&) = @random.rand(1..4).times(&)

    # One place, or every value of one key, so that no other record makes up for it.
    def change_values(text)
      text = text.dup
      return text.gsub(/(?<=#{pick(text.scan(/"\w+":/n).uniq)})#{VALUE}/n) { @value }.b if choose_value

      several do
        found = VALUE.match(text, @random.rand(text.size))
        text[found.begin(0)...found.end(0)] = pick(VALUES) if found
      end
      text
    end

    def choose_value = @value = (pick(VALUES) if @random.rand(2).zero?)

    # Their checksums are made sound again, so that the damage gets past them.
    def change_chunks
      chunks = @recording.split(CHUNK)
      number = @random.rand(chunks.size)
      header, payload = chunks[number].unpack("a28x8a*")
      payload = header[19] == "N" ? change_values(payload) : change_bytes(payload)
      checksum = GvlCoz.const_get(:Native).checksum(payload)
      chunks.tap { _1[number] = [header, payload.size, checksum, payload].pack("a*VVa*") }.join
    end

    def change_bytes(bytes) = bytes.dup.tap { |own| several { own.setbyte(@random.rand(own.size), @random.rand(256)) } }

    def spoil(bytes)
      at = @random.rand(bytes.size)
      case @random.rand(12)
      when 0 then bytes[0, at]
      when 1 then bytes[0, at] + bytes[@random.rand(bytes.size)..]
      when 2 then change_bytes(bytes)
      when 3 then spoil(Zlib.gzip(bytes))
      else bytes
      end
    end
  end
end

Fuzz::Mutations.new(Integer(ENV.fetch("SEED", 1))).call(Float(ENV.fetch("SECONDS", 30)))
