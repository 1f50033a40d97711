# frozen_string_literal: true

module GvlCoz
  module Exports
    # As much of Protocol Buffers' wire format as pprof needs. A message is its fields, one after another.
    module Protobuf
      VARINT = 0
      LENGTH_DELIMITED = 2
      SIXTY_FOUR_BITS = (2**64) - 1

      class << self
        # From each field's number to an Integer, a list of them, or the bytes of a string or a message.
        def message(fields) = fields.each_with_object("".b) { |(number, value), bytes| add(bytes, number, value) }

        private

        def add(bytes, number, value)
          return varint(varint(bytes, (number << 3) | VARINT), value) if value.is_a?(Integer)

          content = value.is_a?(Array) ? value.each_with_object("".b) { |item, list| varint(list, item) } : value.b
          varint(varint(bytes, (number << 3) | LENGTH_DELIMITED), content.bytesize) << content
        end

        def varint(bytes, value)
          value &= SIXTY_FOUR_BITS if value.negative?
          while value > 0x7F
            bytes << ((value & 0x7F) | 0x80)
            value >>= 7
          end
          bytes << value
        end
      end
    end
  end
end
