# frozen_string_literal: true

require "test_helper"
require "gvl_coz/analysis/candidates"
require "gvl_coz/formats/recording/stacks"
require "gvl_coz/stacks/call_tree"

# Call trees made by hand, in which every target's time is known.
class CallTreeTest < GvlCozTest
  SCOPE = GvlCoz.const_get(:Scope)
  FOLDERS = { "root" => "/app/", "ours" => "/gem", "foreign" => ["/ruby/"] }.freeze

  # A stack is its calls, outermost first, as "Class#method:line". Only App's methods are the user's.
  # Its value is the seconds that were spent running there, and outside.
  def tree(stacks)
    frames = {}
    calls = {}
    times = stacks.flat_map do |stack, (running, outside)|
      node = stack.split.reduce(0) do |parent, call|
        name, line = call.split(":")
        calls[[parent, frames[name] ||= frames.size, line.to_i]] ||= calls.size + 1
      end
      [node, running, outside || 0, 0, 1, 2]
    end
    GvlCoz.const_get(:CallTree).new(SCOPE.new(nil, FOLDERS), source(frames.keys, calls.keys))
          .tap { |made| made.times = times.pack("d*") }
  end

  def source(names, calls)
    GvlCoz.const_get(:RecordingFile)::Stacks.new.tap do |stacks|
      stacks.add_frames(0, names.map do |name|
        [name, name.start_with?("App") ? "/app/app.rb" : "/ruby/x.rb", 1, false]
      end)
      stacks.accept_calls?([1, *calls.flatten].pack("l<*"))
    end
  end

  def candidates(stacks)
    made = tree(stacks)
    GvlCoz.const_get(:Analysis)::Candidates.new([[made, made.times.unpack("d*")]], 1.0).to_a
  end

  def test_a_target_has_all_that_it_calls_and_recursion_counts_once
    made = tree("App#a:1 App#b:5 App#a:2 App#b:5" => [1, 2], "App#a:1 Lib#sort:9" => 4, "App#c:7" => 8)
    times = %w[method:App#a method:App#b line:app.rb:2 wait:app.rb:1 method:Lib#sort line:app.rb:3]
            .map { |target| made.time_under(target).active }

    assert_equal [7, 3, 3, 7, 4, 0], times
    assert_equal([true, false], %w[line:app.rb:2 line:app.rb:3].map { |target| made.seen?(target) })
  end

  def test_time_in_a_library_belongs_to_the_line_that_called_it
    made = tree("App#a:1 Lib#each:3 App#b:5 Lib#sort:9" => 4, "App#a:1 Lib#each:3" => 1)
    named = ->(rows) { rows.map { |frame, line, time| [made.frames[frame].name, line, time] } }

    assert_equal [["App#b", 5, 4], ["App#a", 1, 1]], named.call(made.places.lines)
    assert_equal [["Lib#sort", 0, 4], ["Lib#each", 0, 1]], named.call(made.places.libraries)
  end

  def test_a_method_stands_for_a_line_only_where_much_of_its_time_has_no_line
    fallbacks = [0.1, 3].map do |hidden|
      tree("App#a:0" => hidden, "App#a:4 Lib#x:1" => 4).fallback_for("line:app.rb:4")
    end

    assert_equal [nil, "method:App#a"], fallbacks
  end

  def test_candidates_are_different_things_to_fix
    found = candidates("App#main:1 App#handle:5 App#view:9 App#escape:12" => 0.5, "App#main:1 App#handle:6" => [0, 2],
                       "App#main:1 App#handle:7" => 0.3, "App#main:1 App#handle:8 App#tiny:20" => 0.001)

    assert_equal %w[wait:app.rb:6 method:App#escape line:app.rb:7], found
  end

  def test_a_chain_of_any_depth_is_one_thing_to_fix
    chain = Array.new(500) { |level| "App#step#{level}:#{level + 10}" }.join(" ")

    assert_equal %w[method:App#step499 line:app.rb:2], candidates("App#main:1 #{chain}" => 0.6, "App#main:2" => 0.4)
  end

  def test_the_scope_is_the_users_own_code_unless_globs_say_otherwise
    paths = ["#{Dir.pwd}/app/post.rb", "#{RbConfig::CONFIG["rubylibdir"]}/erb.rb", "/srv/gems/rack-3.1.0/lib/rack.rb",
             "#{ROOT}/lib/gvl_coz/collecting/marks.rb"]
    included = [nil, ["app"], ["**/rack-*/**/*.rb"]].map do |globs|
      paths.each_index.select { |index| SCOPE.new(globs).include?(paths[index]) }
    end

    assert_equal [[0], [0], [2]], included
  end
end
