# frozen_string_literal: true

require "zlib"

# Reads a pprof file, by profile.proto and not by the exporter's code.
class PprofFile
  # `frames` are names, outermost first, and `times` are by the name of each type.
  Sample = Struct.new(:frames, :tags, :times)

  attr_reader :samples, :strings

  def initialize(path)
    @profile = fields(Zlib.gunzip(File.binread(path)))
    @strings = @profile[6].map { |bytes| bytes.force_encoding(Encoding::UTF_8) }
    @types = messages(1).map { |type| strings[type[1].first] }
    functions = messages(5).to_h { |function| [function[1].first, strings[function[2].first]] }
    @names = messages(4).to_h { |place| [place[1].first, functions.fetch(fields(place[4].first)[1].first)] }
    @samples = messages(2).map { |sample| sample(sample) }
  end

  def start = @profile[9].first
  def duration = @profile[10].first

  # In seconds, of the samples that have that innermost frame and those tags.
  def sum(type, leaf = nil, **tags)
    samples.select { [nil, _1.frames.last].include?(leaf) && _1.tags >= tags }.sum { _1.times.fetch(type) } / 1e9
  end

  private

  def messages(number) = @profile[number].map { |bytes| fields(bytes) }

  def sample(sample)
    tags = sample[3].to_h { |tag| fields(tag).then { [strings[_1[1].first].to_sym, strings[_1[2].first]] } }
    Sample.new(list(sample[1].first).reverse.map { @names.fetch(_1) }, tags, @types.zip(list(sample[2].first)).to_h)
  end

  def fields(bytes)
    rest = bytes.bytes
    all = Hash.new { |known, number| known[number] = [] }
    until rest.empty?
      number, kind = varint(rest).divmod(8)
      all[number] << (kind == 2 ? rest.shift(varint(rest)).pack("C*") : varint(rest))
    end
    all
  end

  def list(bytes) = bytes.bytes.then { |rest| [].tap { |all| all << varint(rest) until rest.empty? } }
  def varint(rest) = rest.shift.then { |byte| byte < 128 ? byte : byte - 128 + (varint(rest) << 7) }
end
