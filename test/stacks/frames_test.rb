# frozen_string_literal: true

require "test_helper"
require "gvl_coz/formats/recording/reader"

# A frame's names are copied when it is first seen, and stay right whatever becomes of the frame.
class FramesTest < GvlCozTest
  module Shown
    def show = yield
  end

  class Post
    include Shown

    def self.find = yield
    def title = yield
    alias heading title

    %i[name to_s inspect].each { |name| define_singleton_method(name) { raise "#{name} was called" } }
  end

  def release = @file.pread(1, 0)

  # The stack of each call of `release`, as its callers' names, paths and lines.
  def releases(&)
    path = File.join(folder, "frames.gvlrec")
    File.open(__FILE__) { |file| (@file = file) && GvlCoz.record(output: path, &) }
    @track = GvlCoz.const_get(:RecordingFile)::Reader.new.tap { |reader| reader.read_file(path) }.tracks.first
    stacks = []
    @track.timeline.each_span(@track.start, @track.finish) { |*span| stacks << span[6] if span[1] == 3 }
    stacks.map { @track.stacks.backtrace(_1) }.select { _1.dig(0, 0) == "IO#pread" }.map { _1.drop(2) }
  end

  # Of the methods that the test's blocks were called from.
  def yielders(&) = releases(&).map { |stack| stack.dig(1, 0) }

  def test_methods_have_the_names_that_ruby_gives_them
    names = yielders do
      Post.find { release }
      %i[title heading show].each { |name| Post.new.send(name) { release } }
      Class.new(Hash) { alias_method :look_up, :fetch }.new.look_up(:key) { release }
    end

    assert_equal %w[FramesTest::Post.find FramesTest::Post#title FramesTest::Post#title FramesTest::Shown#show
                    Hash#fetch], names
  end

  def test_what_has_no_name_is_called_after_its_class_and_takes_one_place
    names = yielders do
      200.times do
        [].tap { |row| def row.show = yield }.show { release }
        Class.new { def show = yield }.new.show { release }
        Module.new.const_set(:Row, Class.new { def show = yield }).new.show { release }
      end
    end

    assert_equal({ "#<Array>.show" => 200, "#<Class>#show" => 200, "#<Module>::Row#show" => 200 }, names.tally)
    assert_equal(3, @track.stacks.frames(0).count { |name, *| name&.end_with?("show") })
  end

  # The classes have the same code, and each is freed before the next is made, mostly in the same place.
  def test_a_reused_address_does_not_inherit_a_name
    collections = [-> { GC.start(full_mark: false) }, -> { GC.start(immediate_mark: false) }, -> { GC.compact }]
    names = yielders do
      15.times do |round|
        self.class.const_set("Row#{round}", Class.new { def show = yield }).new.show { release }
        self.class.send(:remove_const, "Row#{round}")
        collections[round == 7 ? 2 : round % 2].call
      end
    end

    assert_equal Array.new(15) { "FramesTest::Row#{_1}#show" }, names
  end

  def test_text_keeps_its_encoding_and_is_cut_when_very_long
    sources = ["größe".encode("ISO-8859-1"), "m#{"é" * 2000}"].map { |name| "method(def #{name} = yield)" }
    path = "é.rb"
    methods = sources.map { |source| Object.new.instance_eval(source, path, 7) }
    frames = releases { methods.each { |method| method.call { release } } }

    assert_equal([["#<Object>.größe", path, 7], ["#<Object>.m#{"é" * 511}\\xC3", path, 7]], frames.map { _1[1] })
  end
end
