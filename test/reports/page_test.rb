# frozen_string_literal: true

require "test_helper"
require "gvl_coz/reports/costly_lines"
require "support/made_up_app"
require "support/reporting"

# What the page's file holds. test/browser/ has the tests of what it draws.
class PageTest < GvlCozTest
  include Reporting

  CODE = <<~RUBY
    class Post
      def self.find = 1

      def render
        GvlCoz.region(:db) { query }
      end
    end
  RUBY

  def put(path, text = CODE)
    FileUtils.mkdir_p(File.dirname(File.join(folder, path)))
    write(path, text)
  end

  def profile_of(targets) = write("app.jsonl", MadeUpProfile.new({}, rounds: 1, header: { targets: }).to_s)

  def quoted(targets, *options)
    page_data(page("--source", "#{folder}/app", *options, profile_of(targets)))["sources"].to_h
  end

  def test_it_quotes_lines_methods_and_regions
    put("app/models/post.rb")
    put("app/models/user.rb", "class User\n  def render = GvlCoz.region(:twice) { 1 }\nend\nGvlCoz.region(:twice) {}\n")
    found = quoted(%w[line:models/post.rb:5 wait:models/post.rb:1 method:Post#render method:Post.find region:db
                      region:twice region:d method:Post#find line:models/post.rb:8 line:gone.rb:1 gc])

    assert_equal({ "line:models/post.rb:5" => 5, "wait:models/post.rb:1" => 1, "method:Post#render" => 4,
                   "method:Post.find" => 2, "region:db" => 5 }, found.transform_values { _1["line"] })
    assert_equal ["models/post.rb", 5, 2, CODE.lines(chomp: true).drop(1)], found["region:db"].values
    assert_empty quoted(%w[region:db], "--no-source")
  end

  def test_it_quotes_a_template_from_its_top_and_marks_no_line_where_none_is_known_to_be_costly
    put("app/views/_post.html.erb", "<li><%= post.title %></li>\n")

    assert_equal [["views/_post.html.erb", nil, 1, ["<li><%= post.title %></li>"]]],
                 quoted(%w[method:views/_post.html.erb]).values.map(&:values)
  end

  def test_a_profile_marks_the_line_of_a_template_that_has_the_largest_share
    shares = { "line:views/_post.html.erb:2" => 0.1, "line:views/_post.html.erb:5" => 0.3, "line:other.erb:7" => 0.4 }
    ranking = shares.map { |target, share| { target:, share: } }

    assert_equal 5, GvlCoz.const_get(:Reports)::CostlyLines.new([], ranking).in_template("views/_post.html.erb")
  end

  def test_the_places_of_causes_and_fixes_are_quoted_under_the_same_rules
    %w[app/config/slow.rb app/lib/slow.rb].each { put(_1) }
    steps = %w[config lib].flat_map { [[:run, 5, "Job#perform job.rb:1", "Slow##{_1} #{_1}/slow.rb:5"], [:wait, 1]] }
    path = write("app.gvlrec", MadeUpApp.new(seconds: 3).threads(3, { "Job" => steps }).to_s)
    data = page_data(page("--source", "#{folder}/app", path))

    assert_empty %w[config/slow.rb:5 lib/slow.rb:5] - data.dig("report", "fixes").map { _1["where"] }
    assert_equal ["lib/slow.rb"], data["sources"].map { |_target, quote| quote["path"] }.uniq
    assert_includes data["sources"].to_h, "line:lib/slow.rb:5"
    assert_empty page_data(page("--no-source", path))["sources"]
  end

  def test_a_foreign_profile_cannot_have_other_files_quoted
    names = %w[outside.rb app/.env app/.hidden/post.rb app/config/initializers/keys.rb app/secrets.rb app/data.yml
               app-old/post.rb]
    names.each { |name| put(name) }
    File.symlink("../outside.rb", "#{folder}/app/link.rb")
    File.symlink("..", "#{folder}/app/up")
    File.mkfifo("#{folder}/app/pipe.rb")
    paths = names.flat_map { ["../#{_1}", "#{folder}/#{_1}"] } + ["link.rb", "up/outside.rb", "pipe.rb", "a\0.rb", ""]

    assert_empty quoted([*paths.map { "line:#{_1}:1" }, "method:Post#render", "region:db"])
  end

  def test_names_cannot_end_the_data_or_the_text
    name = "</script></noscript><img src=x onerror=alert(1)><!--"
    path = page(write("odd.jsonl", MadeUpProfile.new({ "region:#{name}" => 0.2 }, rounds: 4, point: name).to_s))

    refute_match(/<img|<!--/, File.read(path, encoding: "UTF-8"))
    assert_equal [name, "region:#{name}"], page_data(path).dig("report", "ranking", 0).values_at("point", "target")
  end

  def test_it_carries_the_charting_librarys_licence_and_the_gem_ships_its_assets
    assets = Dir.glob("lib/gvl_coz/reports/assets/**/*", base: ROOT).select { File.file?("#{ROOT}/#{_1}") }

    assert_includes File.read(page(profile_of(nil)), encoding: "UTF-8"), "The MIT License"
    assert_empty assets - Gem::Specification.load("#{ROOT}/gvl_coz.gemspec").files
  end

  def test_a_page_too_large_keeps_the_best_targets_and_says_what_it_left_out
    targets = (1..800).map { "region:#{_1}" }
    header = { targets:, speedups: [0.2, 0.4, 0.5, 0.9] }
    path = write("wide.jsonl", MadeUpProfile.new({}, rounds: 1, header:).to_s)
    report = page_data(page("--no-source", path))["report"]

    assert_equal [3000, 50], [report["predictions"].size, report["targets_left_out"]]
    assert_empty(report["ranking"].first(750).map { _1["target"] } - report["predictions"].map { _1["target"] })
  end
end
