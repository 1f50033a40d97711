# frozen_string_literal: true

module GvlCoz
  # Keeps the program's own text (names, labels, paths) valid and harmless wherever it goes.
  module Text
    # Under the C locale, arguments and the environment are UTF-8 bytes with another label.
    def self.utf8(text)
      return text.dup.force_encoding(Encoding::UTF_8) if [Encoding::BINARY, Encoding::US_ASCII].include?(text.encoding)

      text.encoding == Encoding::UTF_8 ? text : text.encode(Encoding::UTF_8, invalid: :replace, undef: :replace)
    end

    # Valid UTF-8, with each stray byte spelt out as \xFF.
    def self.valid(text)
      utf8(text).scrub { |stray| stray.bytes.map { |byte| format("\\x%02X", byte) }.join }
    end

    # One line that cannot steer a terminal.
    def self.printable(text)
      valid(text).gsub(/[\p{Cc}\u2028-\u202E\u2066-\u2069]/) { |control| control.dump[1..-2].to_s }
    end
  end
  private_constant :Text
end
