# frozen_string_literal: true

require_relative "stack_pool"
require_relative "succession"

module GvlCoz
  module RecordingFile
    # Finds the short-lived children among a recording's tracks, and puts those that followed one another together.
    class Successions
      # Fewer children can each have their own rows in a report.
      FEWEST = 16

      # A child with enough units can be replayed by itself. But if there are many, and each lasts for less than so many
      # seconds, the time between them matters.
      MANY = 100
      MOMENT = 1.0

      # Of the children that have units. If so many are short, the rest only got longer jobs. Otherwise they are a
      # server's workers, of which some were cut short.
      MOSTLY = 0.9

      def initialize(tracks, shared)
        @tracks = tracks
        @shared = shared
        @by_pid = tracks.group_by { |track| [*track.machine, track.pid] }
      end

      def to_a
        return @tracks if @tracks.size < FEWEST

        folded = families.flat_map { |parent, members| fold(parent, members) }
        (@tracks - folded.flat_map(&:children) + folded).sort_by(&:wall_start)
      end

      private

      # Pids are used again.
      def parent_of(track)
        same = @by_pid.fetch([*track.machine, track.fact("parent")], [])
        same.select { |other| other.set_up_from < track.set_up_from }.max_by(&:set_up_from)
      end

      # Pairs of a parent and its children. Those of a parent that has few, or none that was recorded, go by program.
      def families
        large = @tracks.group_by { |track| parent_of(track) }.select { |parent, all| parent && all.size >= FEWEST }
        parents = large.keys
        rest = (@tracks - parents - large.values.flatten).group_by { |track| [*track.machine, track.fact("program")] }
        large.map { |parent, all| [parent, all - parents] } + rest.values.map { |all| [nil, all] }
      end

      def fold(parent, members)
        return [] if members.uniq(&:pid).size < FEWEST

        children = short_lived(members)
        turns = in_turns(children)
        return [] if children.size < [FEWEST, 2 * turns.size].max

        family = Succession::Family.new(parent&.tap(&:keep_blocks), StackPool.new(@shared))
        turns.map { |own| Succession.new(own, family) }
      end

      def short_lived(members)
        extent = members.map { |track| track.outline.finish }.max.to_i - members.map(&:start).min.to_i
        passing = members.select { |track| 2 * life(track) < extent }
        working, others = passing.partition { |track| track.outline.units.positive? }
        short = working.count { |track| short?(track, working.size) }
        short >= MOSTLY * working.size ? passing : others
      end

      def life(track) = track.outline.finish - track.start
      def few_units?(track) = track.outline.units < Native::Model::FEWEST_JOBS
      def short?(track, count) = few_units?(track) || (count >= MANY && life(track) < MOMENT * 1e9)

      # Each child follows the one that ended longest ago, as it does in a pool of processes.
      def in_turns(children)
        children.sort_by(&:set_up_from).each_with_object([]) do |child, turns|
          free = turns.any? && turns.first.last.closed_at <= child.set_up_from
          own = free ? turns.shift << child : [child]
          turns.insert(turns.bsearch_index { |other| other.last.closed_at > child.closed_at } || turns.size, own)
        end
      end
    end
  end
end
