# frozen_string_literal: true

module GvlCoz
  # Keeps the program's own text (names, labels, paths) valid and harmless wherever it goes.
  module Text
    # Under the C locale, arguments and the environment are UTF-8 bytes with another label.
    def self.utf8(text)
      return text.dup.force_encoding(Encoding::UTF_8) if [Encoding::BINARY, Encoding::US_ASCII].include?(text.encoding)

      text.encoding == Encoding::UTF_8 ? text : text.encode(Encoding::UTF_8, invalid: :replace, undef: :replace)
    end

    # Under the C locale, File.expand_path cannot join accents in a path to accents in the working folder.
    def self.absolute_path(path, base = nil)
      text = utf8(File.path(path))
      text.start_with?("/") ? File.expand_path(text) : File.expand_path(text, utf8(File.path(base || Dir.pwd)))
    end

    # Valid UTF-8, with each stray byte spelt out as \xFF.
    def self.valid(text)
      utf8(text).scrub { |stray| stray.bytes.map { |byte| format("\\x%02X", byte) }.join }
    end

    def self.count(number, noun)
      "#{number} #{noun}#{"s" unless number == 1}"
    end

    # One line that cannot steer a terminal.
    def self.printable(text)
      valid(text).gsub(/[\p{Cc}\u2028-\u202E\u2066-\u2069]/) { |control| control.dump[1..-2].to_s }
    end
  end
  private_constant :Text
end
