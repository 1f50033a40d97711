# frozen_string_literal: true

require "test_helper"
require "support/made_up_profile"

class PlanningTest < GvlCozTest
  EXPERIMENTS = GvlCoz.const_get(:Experiments)

  def sample(*targets, running: 0.0, outside: 0.0)
    GvlCoz.const_get(:CallTree)::Sample.new(["line:app.rb:1", "method:App#handle", *targets], 1, nil, running, outside,
                                            0.0)
  end

  def test_candidates_are_different_things_to_fix
    samples = [sample("line:app.rb:5", "method:App#view", "line:app.rb:9", "method:App#escape", "line:app.rb:12",
                      running: 0.5),
               sample("line:app.rb:6", outside: 2.0), sample("line:app.rb:7", running: 0.3),
               sample("line:app.rb:8", "method:App#tiny", running: 0.001)]

    assert_equal %w[wait:app.rb:6 method:App#escape line:app.rb:7], GvlCoz.const_get(:Candidates).new(samples, 1.0).to_a
  end

  def test_screening_keeps_the_best_of_forty_and_the_heaviest
    kept = (1..50).count do |seed|
      random = Random.new(seed)
      shortlist = EXPERIMENTS::Shortlist.new.tap { |list| list.offer(Array.new(40) { |number| "t#{number}" }) }
      while shortlist.screening?
        shortlist.score(shortlist.to_screen.to_h do |name|
          [name, random.rand(-0.15..0.15) + (name == "t20" ? 0.2 : 0)]
        end)
      end
      shortlist.finalists.size == 6 && (%w[t0 t20] - shortlist.finalists).empty?
    end

    assert_operator kept, :>=, 48
  end

  def test_the_scope_is_the_users_own_code_unless_globs_say_otherwise
    paths = ["#{Dir.pwd}/app/post.rb", "#{RbConfig::CONFIG["rubylibdir"]}/erb.rb", "/srv/gems/rack-3.1.0/lib/rack.rb",
             "#{ROOT}/lib/gvl_coz/marks.rb"]
    included = [nil, ["app"], ["**/rack-*/**/*.rb"]].map do |globs|
      paths.each_index.select { |index| GvlCoz.const_get(:Scope).new(globs).include?(paths[index]) }
    end

    assert_equal [[0], [0], [2]], included
  end

  # Twice as fast in half of the run takes away a quarter of its time.
  def test_a_gain_in_one_phase_is_spread_over_the_whole_run
    profile = MadeUpProfile.new({ "region:load" => 1.0 }, rounds: 40).each_experiment do |record|
      next if record[:round] <= 20

      record[:regions] = {}
      record[:points]["job"][:visits] = 200
    end.profile

    assert_in_delta 1 / 3.0, profile.predict("region:load").throughput.change, 0.03
    assert_equal ["one_phase"], codes(profile)
  end
end
