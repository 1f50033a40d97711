# frozen_string_literal: true

require_relative "input_file"
require_relative "../support/files"
require_relative "../support/private_file"

module GvlCoz
  # A file format's name and version, and how such a file is opened for writing.
  class FileFormat
    # A file names its format within so many bytes, even in UTF-16.
    START_BYTES = 400

    attr_reader :noun, :format, :version

    def initialize(noun, version)
      @noun = noun
      @format = "gvl_coz.#{noun}"
      @version = version
      freeze
    end

    # An earlier one is kept as PATH.old, since mixing two versions of a program would mislead.
    def create(path)
      path = File.path(path)
      keep_earlier(path) if File.file?(path) && File.size?(path)
      append(path)
    rescue SystemCallError => e
      raise FileError, "cannot write #{path}: #{Files.cause(e)}"
    end

    # Several processes can share a file, because each record is a single appending write.
    def append(path)
      PrivateFile.new(path, File::WRONLY | File::CREAT | File::APPEND, 0o666)
    rescue SystemCallError => e
      raise FileError, "cannot write #{path}: #{Files.cause(e)}"
    end

    def match?(path)
      File.file?(path) && named_in?(InputFile.start(path, START_BYTES))
    rescue SystemCallError
      false
    end

    def check_version(found, name)
      return if found.is_a?(Numeric) && found < version + 1

      raise FileError, "#{name} is #{format} version #{found.inspect}, and gvl_coz #{VERSION} reads " \
                       "up to version #{version}: update the gem"
    end

    # Before any work: `--html app.jsonl app.gvlrec` is an easy slip.
    def self.refuse_to_overwrite(path, noun)
      kept = [RECORDING, PROFILE].find { |format| format.match?(path) }
      raise FileError, "#{path} is a #{kept.noun}, which the #{noun} would overwrite: choose another name" if kept
    end

    PROFILE = new("profile", 1)
    RECORDING = new("recording", 2)

    private

    # The zeros are UTF-16's.
    def named_in?(start) = start.delete("\0").include?("\"#{format}\"")

    # Another thread or process may be doing the same.
    def keep_earlier(path)
      start = InputFile.start(path, START_BYTES)
      return if start.empty? && !File.size?(path)
      raise FileError, "#{path} exists and is not a #{noun}: choose another name" unless named_in?(start)

      File.rename(path, "#{path}.old")
    rescue Errno::ENOENT
      nil
    end
  end
  private_constant :FileFormat
end
