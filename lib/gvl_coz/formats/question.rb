# frozen_string_literal: true

require_relative "plain_data"
require_relative "../support/files"
require_relative "../support/private_file"

module GvlCoz
  # A private folder in which a process leaves what it wants analysed, and later finds the answer.
  # Both sides are the same version of the gem, and nothing in it outlasts the answer.
  class Question
    ASKED = "question"
    TAKEN = "taken"
    ANSWER = "answer"

    # So many take well under a millisecond to dump.
    ITEMS_AT_ONCE = 200

    # Those in this folder that nobody has taken yet.
    def self.waiting_in(folder) = Dir.glob("*/#{ASKED}", base: folder).map { new(File.join(folder, File.dirname(_1))) }

    attr_reader :folder

    def initialize(folder)
      @folder = folder
      @facts = "".b
    end

    # For a file that goes with it.
    def path(name) = File.join(folder, name)
    def attach(name, bytes) = PrivateFile.write(path(name), bytes)

    def add(**facts) = facts.each { |name, value| @facts << PlainData.dump([name, value]) }

    # A long list goes in parts, which the reader joins again.
    def add_list(name, items)
      items.each_slice(ITEMS_AT_ONCE) do |part|
        add(name => part)
        BackgroundThread.give_way
      end
    end

    def ask = Files.write_whole(path(ASKED), @facts)
    def answered? = File.exist?(path(ANSWER))
    def answer = PlainData.load(PrivateFile.read(path(ANSWER)))

    # Returns the facts.
    def take
      File.rename(path(ASKED), path(TAKEN))
      facts = {}
      File.open(path(TAKEN), "rb") do |file|
        until file.eof?
          name, value = PlainData.load(file)
          facts.key?(name) ? facts[name].concat(value) : facts[name] = value
        end
      end
      facts
    end

    def reply(answer) = Files.write_whole(path(ANSWER), PlainData.dump(answer))
  end
  private_constant :Question
end
