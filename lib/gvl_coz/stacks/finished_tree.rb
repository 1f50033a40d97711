# frozen_string_literal: true

require_relative "call_tree"
require_relative "main_gem"
require_relative "stored_blocks"

module GvlCoz
  # Makes a CallTree with what only the whole of it shows: more of the user's code, and which calls are of blocks.
  # That takes passes over every call, so it is never done in the user's process.
  module FinishedTree
    def self.read(scope, stacks, times)
      paths = stacks.frames(0).filter_map { |_name, path| path }.uniq.map { |path| Text.utf8(path) }
      tree = build(scope.with_engines_among(paths), stacks, times)
      folder = MainGem.new(tree).folder unless scope.chosen?
      tree = build(tree.scope.adopting([folder]), stacks, times) if folder
      StoredBlocks.new(tree).each { |number, line| tree.frames.note_stored_block(number, line) }
      tree
    end

    def self.build(scope, stacks, times) = CallTree.new(scope, stacks).refresh.tap { |tree| tree.times = times }
    private_class_method :build
  end
  private_constant :FinishedTree
end
