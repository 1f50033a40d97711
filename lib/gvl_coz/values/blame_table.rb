# frozen_string_literal: true

require_relative "blame"

module GvlCoz
  # One of the C core's ledgers, still in numbers, which keeps taking and subtracting snapshots cheap.
  class BlameTable
    FRAMES_KEPT = 40 # The innermost say where a hold was; a whole Rails stack would swell every summary.

    def self.empty = new({}, {}, {}, [])

    # See bindings/blame_values.c. A hold is its count, total, squares, longest, inside and stack.
    def initialize(parties, waits, holds, regions, epoch = nil)
      @parties = parties
      @waits = waits
      @holds = holds
      @regions = regions
      @epoch = epoch
    end

    # A table from another ledger, as before a fork, has nothing in common with this one.
    # Threads that have gone idle leave many pairs that never change, which a difference leaves out.
    def -(other)
      return self unless other.epoch == epoch

      sums = waits.dup
      other.waits.each do |pair, time|
        time == sums[pair] ? sums.delete(pair) : sums.store(pair, sums.fetch(pair, 0) - time)
      end
      combine(other, -1, sums)
    end

    # `other` is the earlier.
    def +(other) = combine(other, 1, other.waits.merge(waits) { |_pair, time, more| time + more })

    def gc_waited
      gc = @parties.key([Blame::GC, nil]) or return 0.0
      @parties.keys.sum { |victim| waits.fetch((gc << 16) | victim, 0) } / 1e9
    end

    # With names. Past `limit`, the shortest waits lose their victims, and past as many again their holders too.
    def to_record(scope, limit: nil)
      rows = waits.filter_map do |pair, time|
        BackgroundThread.give_way
        [*side(pair >> 16), *side(pair & 0xFFFF), time / 1e9] if time.positive?
      end
      { "waits" => limit ? fold(rows, limit) : rows,
        "holds" => holds.filter_map { |party, hold| describe(party, hold, scope) if hold.first.positive? } }
    end

    protected

    attr_reader :waits, :holds, :epoch

    private

    def combine(other, sign, sums)
      both = holds.to_h do |party, hold|
        more = other.holds[party] || [0, 0, 0.0]
        [party, [*(0..2).map { |index| hold[index] + (sign * more[index]) }, *hold.drop(3)]]
      end
      BlameTable.new(@parties, sums, both, @regions, epoch)
    end

    def side(party)
      name, region = @parties.fetch(party, [Blame::OTHER, nil])
      [Text.valid(name), region && Text.valid(@regions[region] || Blame::OTHER)]
    end

    def fold(rows, limit)
      return rows if rows.size <= limit

      kept, rest = split(rows, limit)
      by_holder = rest.group_by { |row| row.first(2) }.map { |holder, same| merge(holder, same) }
      named, rest = split(by_holder, limit)
      kept + named + (rest.empty? ? [] : [merge([Blame::OTHER, nil], rest)])
    end

    def split(rows, limit) = rows.sort_by { |row| -row.last }.then { |all| [all.first(limit), all.drop(limit)] }
    def merge(holder, rows) = [*holder, Blame::OTHER, nil, rows.sum(0.0, &:last)]

    def describe(party, hold, scope)
      BackgroundThread.give_way
      count, total, squares, longest, inside, stack = hold
      frames = stack.map { |name, path, line| [name && Text.valid(name), line && path && Text.valid(path), line] }
                    .reject { |name, path, _line| scope.our_frame?(name, path) }
      { "holder" => side(party).first, "count" => count, "total" => total / 1e9, "squares" => squares / 1e18,
        "longest" => longest / 1e9, "inside" => inside, "place" => place(frames, scope),
        "stack" => frames.first(FRAMES_KEPT).map { |frame| spell(frame, scope).compact.join(" in ") } }
    end

    def place(frames, scope)
      frame = frames.find { |_name, path, _line| path && scope.include?(path) } || frames.first
      spell(frame, scope).compact.last if frame
    end

    # Its place in a file, and its method. YJIT may hide the line.
    def spell(frame, scope)
      name, path, line = frame
      [path && [scope.shorten(path), *line.nonzero?].join(":"), name && scope.method_name(name, path)]
    end
  end
  private_constant :BlameTable
end
