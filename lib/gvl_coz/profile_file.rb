# frozen_string_literal: true

module GvlCoz
  # The format's name and version, and how a file is opened for writing.
  module ProfileFile
    FORMAT = "gvl_coz.profile"
    VERSION = 1

    # An earlier profile is kept as PATH.old, since mixing two versions of a program would mislead.
    def self.create(path)
      path = File.path(path)
      if File.file?(path) && File.size?(path)
        raise FileError, "#{path} exists and is not a profile: choose another name" unless profile?(path)

        File.rename(path, "#{path}.old")
      end
      append(path)
    rescue SystemCallError => e
      raise FileError, "cannot write #{path}: #{cause(e)}"
    end

    # Several processes can share a file, because each record is a single appending write.
    def self.append(path)
      File.new(path, "ab").tap { |file| file.sync = true }
    rescue SystemCallError => e
      raise FileError, "cannot write #{path}: #{cause(e)}"
    end

    def self.cause(error)
      error.message.sub(/ [@-] .*/m, "")
    end

    def self.profile?(path)
      File.binread(path, 200).include?("\"#{FORMAT}\"")
    end
    private_class_method :profile?
  end
  private_constant :ProfileFile
end
