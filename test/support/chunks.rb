# frozen_string_literal: true

# The bytes of a recording, read and written from docs/formats.md and not by the gem.
module Chunks
  HEADER = "a18CaQ<VV"
  HEADER_SIZE = 36
  EVENTS_BEGIN = 24

  module_function

  def pack(kind, stream, payload)
    checksum = payload.each_byte.reduce(2_166_136_261) { |sum, byte| ((sum ^ byte) * 16_777_619) & 0xFFFFFFFF }
    ["gvl_coz.recording", 1, kind, stream, payload.bytesize, checksum, payload].pack("#{HEADER}a*")
  end

  # Each chunk's kind, stream and payload.
  def unpack(bytes)
    chunks = []
    offset = 0
    while offset < bytes.bytesize
      _name, _version, kind, stream, size = bytes.unpack(HEADER, offset:)
      chunks << [kind, stream, bytes.byteslice(offset + HEADER_SIZE, size)]
      offset += HEADER_SIZE + size
    end
    chunks
  end

  # Each event's type, thread and fields, without its time.
  def events(bytes)
    unpack(bytes).select { |kind, *| kind == "E" }.flat_map do |*, payload|
      rest = payload.bytes.drop(EVENTS_BEGIN)
      events = []
      events << [rest.shift, *numbers(rest.shift(rest.shift)).drop(1)] until rest.empty?
      events
    end
  end

  def numbers(bytes)
    bytes.slice_after { _1 < 128 }.map { |digits| digits.reverse.reduce(0) { |sum, byte| (sum * 128) + (byte % 128) } }
  end
end
