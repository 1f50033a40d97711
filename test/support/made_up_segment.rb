# frozen_string_literal: true

require "fileutils"
require "json"
require "tempfile"
require "gvl_coz"
require "gvl_coz/formats/recording/reader"
require_relative "chunks"

# One process's recording, written over and over as the segments of a fleet. Only its two ends differ each time.
class MadeUpSegment
  RECORDING_FILE = GvlCoz.const_get(:RecordingFile)
  NATIVE = GvlCoz.const_get(:Native)

  def initialize(bytes)
    chunks = Chunks.unpack(bytes).map { |kind, _stream, payload| [kind, payload, NATIVE.checksum(payload)] }
    @header, @ending = [chunks.shift, chunks.pop].map { |_kind, payload| JSON.parse(payload) }
    @middle = chunks
    @sums = Tempfile.create(binmode: true) do |file|
      file.tap { file.write(bytes) }.flush
      RECORDING_FILE::Sums.of_track(RECORDING_FILE::Reader.of([file.path]).tracks.first)
    end
  end

  def seconds = @sums.seconds
  def middle_bytes = @middle.sum { |_kind, payload| Chunks::HEADER_SIZE + payload.bytesize }
  def rate = @sums.points.each_value.sum(&:visits) / seconds

  # `at` is in seconds since 1970. Its sums are multiplied by `load`, or left out if that is nil. A `hollow` file has
  # its full size, but a hole between its ends.
  def write(folder, at:, host: "web-1", pid: 1, load: 1, hollow: false, **header)
    stream = [host, pid, at].hash.abs
    first = @header.merge({ host:, clock: host, pid:, segment: "scheduled", **header }.transform_keys(&:to_s))
    first["wall_ns"] = (at * 1e9).round - (first["from"] - first["monotonic_ns"])
    last = @ending.merge("sums" => load && noted(load))
    name = "segment-#{Time.at(at).utc.strftime("%Y%m%d-%H%M%S.%L")}-#{host.gsub(/\W/, "_")}-#{pid}.gvlrec"
    File.join(FileUtils.mkdir_p(folder).first, name).tap do |path|
      File.open(path, "wb") do |file|
        file.write(*note(first, stream))
        hollow ? file.seek(middle_bytes, :CUR) : file.write(*@middle.flat_map { chunk(*_1, stream) })
        file.write(*note(last, stream))
      end
    end
  end

  private

  def note(fields, stream) = JSON.generate(fields).then { |text| chunk("N", text, NATIVE.checksum(text), stream) }

  def chunk(kind, payload, checksum, stream)
    [["gvl_coz.recording", 2, kind, stream, payload.bytesize, checksum].pack(Chunks::HEADER), payload]
  end

  def noted(load)
    points = @sums.points.map do |point, own|
      buckets = own.buckets.each_slice(2).flat_map { |gap, count| [gap, (count * load).round] }
      { point:, visits: (own.visits * load).round, latency: own.latency * load, buckets: }
    end
    { seconds:, held: @sums.held * load, waited: @sums.waited * load, points: }
  end
end
