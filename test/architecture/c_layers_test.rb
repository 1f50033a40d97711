# frozen_string_literal: true

require "test_helper"
require_relative "../support/dependency_graph"

# A module is a .c file with its .h. It uses another if it includes its header or names one of its functions.
class CLayersTest < GvlCozTest
  EXTENSION = File.join(ROOT, "ext/gvl_coz")
  PLAIN_C = %w[include core support].freeze
  BASE = %w[include core vm/base].freeze
  COLLECTORS = %w[vm/timers vm/blame vm/recorder vm/experiment].freeze

  # What each folder may use besides itself. Nothing in vm/ may use support/ or offline/, which allocate freely.
  MAY_USE = {
    "include" => [],
    "core" => %w[include],
    "support" => %w[include core],
    "offline" => PLAIN_C,
    "offline/replay" => [*PLAIN_C, "offline"],
    "vm/base" => %w[include core],
    "vm/timers" => BASE,
    "vm/blame" => BASE,
    "vm/recorder" => [*BASE, "vm/timers"],
    "vm/experiment" => [*BASE, "vm/timers", "vm/blame"],
    "vm/wiring" => BASE + COLLECTORS,
    "bindings" => [*PLAIN_C, "offline", "offline/replay", "vm/base", *COLLECTORS, "vm/wiring"],
    "." => %w[bindings vm/wiring]
  }.freeze

  COMMENT_OR_LITERAL = %r{/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'}m
  # clang-format starts every definition in the first column.
  DEFINITION = /^(?!static|typedef)\w[^(){};=]*?(\w+)\([^{};]*\) \{/
  DECLARATION = /^\w[^(){};=]*\([^{};]*\);/
  # Not a member. A function that is passed as an argument counts too.
  REFERENCE = /(?<![\w.])(?<!->)(\w+)(?=\()|(?<![\w.])(?<!->)([a-z]+_\w+)(?=[,)}])/

  def test_no_modules_use_each_other
    assert_empty cycles(sources)
  end

  def test_every_arrow_between_folders_points_down
    assert_empty wrong_arrows(sources)
  end

  def test_the_rules_name_every_folder_and_allow_no_cycle
    assert_equal MAY_USE.keys.sort, sources.keys.map { |path| File.dirname(path) }.uniq.sort
    assert_empty DependencyGraph.new(MAY_USE).cycles
  end

  def test_only_the_vm_and_the_bindings_know_of_ruby
    plain = sources.select { |path, _| path.start_with?("core/", "support/", "offline/") }

    assert_empty plain.select { |_, text| text.include?("#include <ruby") }.keys
  end

  def test_no_two_sources_have_one_name_since_mkmf_would_compile_only_one
    names = sources.keys.grep(/\.c\z/).map { |path| File.basename(path) }

    assert_empty(names.tally.select { |_, count| count > 1 })
  end

  def test_it_sees_a_call_that_no_include_of_the_callee_gives_away
    assert_includes uses(sources).fetch("offline/replay/jobs"), "offline/replay/starved"
  end

  def test_it_finds_a_made_up_cycle_of_an_include_a_call_and_a_callback
    made_up = { "core/a.h" => %(#include "core/b.h"\n),
                "core/a.c" => "void a_run(void) {}\n",
                "core/b.c" => "void b_run(void) { c_run(1); }\n",
                "core/c.c" => "const char *c_run(int one,\n    int two) {\n    later(a_run);\n}\n",
                "core/d.c" => "void d_run(void) { a_run(); }\n" }

    assert_equal [%w[core/a core/b core/c]], cycles(made_up).map(&:sort)
  end

  def test_a_declaration_a_comment_a_string_or_a_member_is_no_call
    made_up = { "core/a.c" => %(#include "core/b.h"\nvoid a_run(void) {}\n),
                "core/b.h" => "void a_run(void);\n",
                "core/b.c" => %(/* a_run() */\nvoid b_run(void) { say("a_run()"); own->a_run(); }\n) }

    assert_empty cycles(made_up)
  end

  def test_it_finds_a_made_up_arrow_that_points_up
    made_up = { "vm/base/hook.c" => "void hook_run(void) { blame_run(); }\n",
                "vm/blame/blame.c" => "void blame_run(void) {}\n" }

    assert_equal ["vm/base/hook uses vm/blame/blame"], wrong_arrows(made_up)
  end

  private

  def sources
    @sources ||= Dir.glob("**/*.{c,h}", base: EXTENSION).to_h do |path|
      [path, File.read(File.join(EXTENSION, path), encoding: "UTF-8")]
    end
  end

  def cycles(files) = DependencyGraph.new(uses(files)).cycles

  def wrong_arrows(files)
    uses(files).flat_map do |user, used|
      folder = File.dirname(user)
      allowed = [folder, *MAY_USE.fetch(folder)]
      used.reject { |other| allowed.include?(File.dirname(other)) }.map { |other| "#{user} uses #{other}" }
    end
  end

  def uses(files)
    code = files.transform_values { |text| text.gsub(COMMENT_OR_LITERAL, "") }
    owners = owners_of_functions(code)
    files.keys.group_by { |path| module_of(path) }.to_h do |name, paths|
      used = paths.flat_map { |path| included(files[path]) + owners.values_at(*references(code[path])) }
      [name, used.compact.uniq - [name]]
    end
  end

  def owners_of_functions(code)
    code.flat_map { |path, text| text.scan(DEFINITION).flatten.product([module_of(path)]) }.to_h
  end

  def included(text) = text.scan(/^#include "(.+?)"/).flatten.map { |path| module_of(path) }

  # A file's own static function hides another module's of the same name.
  def references(code)
    own = code.scan(/^static [^(){};=]*?(\w+)\(/).flatten
    code.gsub(DECLARATION, "").scan(REFERENCE).flatten.compact.uniq - own
  end

  def module_of(path) = path.sub(/\.[ch]\z/, "")
end
