# frozen_string_literal: true

require_relative "output_file"

module GvlCoz
  # Makes folders, without the fileutils gem.
  module Folders
    def self.make(path, permissions = 0o777)
      make(File.dirname(path)) unless File.exist?(File.dirname(path))
      Dir.mkdir(path, permissions) unless File.directory?(path)
      path
    rescue SystemCallError => e
      return path if File.directory?(path) # Another process got there first.

      raise FileError, "cannot make #{path}: #{OutputFile.cause(e)}"
    end

    # One that only this user can reach. Whoever can write in it can switch the process's mode.
    def self.make_private(path)
      status = File.lstat(make(path, 0o700))
      return path if status.directory? && status.owned? && status.mode.nobits?(0o077)

      raise FileError, "#{path} must be a folder of this user's own, with permissions 700"
    end
  end
  private_constant :Folders
end
