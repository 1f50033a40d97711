# frozen_string_literal: true

require_relative "input_file"

module GvlCoz
  # A file format's name and version, and how such a file is opened for writing.
  class OutputFile
    attr_reader :noun, :format, :version

    def self.cause(error)
      error.message.sub(/ [@-] .*/m, "")
    end

    def self.temporary_folder = ENV.fetch("TMPDIR", "").then { |name| File.directory?(name) ? name : "/tmp" }

    # Empty, and this user's alone. The caller deletes it.
    def self.temporary
      name = File.join(temporary_folder, "gvl_coz-#{Random.new.bytes(8).unpack1("H*")}")
      File.new(name, File::RDWR | File::CREAT | File::EXCL, 0o600).binmode
    end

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
      raise FileError, "cannot write #{path}: #{OutputFile.cause(e)}"
    end

    # Several processes can share a file, because each record is a single appending write.
    def append(path)
      File.new(path, "ab").tap { |file| file.sync = true }
    rescue SystemCallError => e
      raise FileError, "cannot write #{path}: #{OutputFile.cause(e)}"
    end

    def match?(path)
      File.file?(path) && named_in?(InputFile.start(path, 400))
    rescue SystemCallError
      false
    end

    def check_version(found, name)
      return if found.is_a?(Numeric) && found < version + 1

      raise FileError, "#{name} is #{format} version #{found.inspect}, and gvl_coz #{VERSION} reads " \
                       "up to version #{version}: update the gem"
    end

    PROFILE = new("profile", 1)
    RECORDING = new("recording", 1)

    private

    # The zeros are UTF-16's.
    def named_in?(start) = start.delete("\0").include?("\"#{format}\"")

    # Another thread or process may be doing the same.
    def keep_earlier(path)
      start = InputFile.start(path, 400)
      return if start.empty? && !File.size?(path)
      raise FileError, "#{path} exists and is not a #{noun}: choose another name" unless named_in?(start)

      File.rename(path, "#{path}.old")
    rescue Errno::ENOENT
      nil
    end
  end
  private_constant :OutputFile
end
