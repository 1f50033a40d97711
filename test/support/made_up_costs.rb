# frozen_string_literal: true

require "gvl_coz/cli"

# What the gate reads from a recording, made up from a seed, for an app whose true costs are known.
class MadeUpCosts
  Diff = GvlCoz.const_get(:Diff)
  PLACES = %w[render query cast route log].freeze

  # `app` has each label's milliseconds at each place, which are sampled once a millisecond.
  def self.app(labels) = (1..labels).to_h { |n| ["label#{n}", PLACES.to_h { [_1, 1.0 + ((_1.sum * n) % 3)] }] }

  def initialize(seed)
    @random = Random.new(seed)
  end

  # The machine runs at `pace`, which wanders, and each label and place feels it a little differently. Units differ in
  # size by `spread`, and one in fifty is four times as large. The block may change a row.
  def side(app, pace: 1.0, units: 60, spread: 0.15)
    mood = 0.0
    moods = Array.new(200) { Math.exp(mood = (0.9 * mood) + (0.03 * normal)) }
    by_label = app.to_h do |label, places|
      count = units.is_a?(Proc) ? units.call : units
      own = places.transform_values { |time| time * (pace**(1 + (0.2 * normal))) * Math.exp(0.02 * normal) }
      costs = Diff::Costs.new
      count.times { |index| costs.rows << row(own, moods[index * 200 / count], spread) }
      costs.rows.each_with_index { |row, index| yield label, row, index } if block_given?
      [label, costs]
    end
    { "request" => by_label }
  end

  def rand(range) = @random.rand(range)

  private

  def normal = Math.sqrt(-2 * Math.log(1 - @random.rand)) * Math.cos(2 * Math::PI * @random.rand)

  def row(places, mood, spread)
    size = Math.exp(spread * normal) * (spread.positive? && @random.rand < 0.02 ? 4 : 1)
    samples = places.flat_map { |place, time| [place] * ((time * size * mood) + @random.rand).floor }
    held = places.values.sum * size * mood / 1000
    calls = (6 * size).round
    Diff::Costs::Row.new(1, held, 0.0, held * mood, held / 4, calls, calls + @random.rand(3), (4000 * size).round,
                         samples)
  end
end
