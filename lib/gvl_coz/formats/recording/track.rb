# frozen_string_literal: true

require_relative "notes"
require_relative "written_stacks"
require_relative "../../stacks/scope"
require_relative "../../support/spool"
require_relative "../../values/blame"
require_relative "../../values/blame_table"
require_relative "../../values/times"

module GvlCoz
  module RecordingFile
    # Everything that one process wrote during one recording. Times are nanoseconds on its monotonic clock.
    class Track
      BLOCK_HEADER_BYTES = 24
      RECORDER_NAME = "gvl_coz recorder"

      # `number` is the timeline's for it.
      RecordedThread = Struct.new(:number, :id, :name, :named, :main, :priority, :kernel_id, :times)

      # What is worth keeping of a timeline that is not. `units` are at the busiest point, and `threads` are ids.
      Outline = Struct.new(:finish, :units, :threads)

      attr_reader :header, :ending, :warnings

      # Where it is one of a few segments that stand for a fleet: that fleet's size and rate at each point. Or nil.
      attr_accessor :census

      # `shared` has the calls that forked children wrote for each other, and `spool` keeps the events.
      def initialize(shared, spool = Spool.new)
        @spool = spool
        @blocks = {}
        @dropped = []
        @names = Hash.new { |all, kind| all[kind] = [] }
        @descriptions = {}
        @written = WrittenStacks.new(shared)
        @warnings = []
      end

      # Adds a chunk, unless it is damaged. One that is read twice, as from overlapping dumps, counts once.
      def accept?(kind, payload)
        case kind
        when "E" then accept_events?(payload)
        when "C" then @written.in_full.accept_calls?(payload)
        when "N"
          note = Notes.parse(payload)
          add_note(note) if note
          !note.nil?
        else true
        end
      end

      def add_note(note)
        case note["type"]
        when "header" then @header = earliest(note)
        when "names" then names(note["kind"])[note["first"].to_i, note["names"].size] = note["names"]
        when "frames" then @written.in_full.add_frames(note["first"], note["frames"])
        when "shared_calls" then @written.add_shared(note)
        when "threads" then add_threads(note["threads"])
        when "warning" then @warnings |= [note.values_at("code", "message")]
        when "thread_mode" then @thread_mode = note["cause"]
        when "served" then @served = true
        when "end" then @ending = note
        end
      end

      def host = fact("host")
      def pid = fact("pid")
      def release = fact("release")
      def fact(key) = header.to_h[key]
      def thread_mode = fact("thread_mode") || @thread_mode
      def connected? = ending&.fetch("sockets", nil) != 0
      # Whether its units were a server's requests or jobs. A recording from 0.1.0 shows that only by our own frames.
      def served? = @served || stacks.frames(0).any? { |name, _path| name&.start_with?("GvlCoz::Servers::") }

      def noted_served? = @served == true
      def machine = [host, fact("clock")]

      # The tracks of single processes that it is made of.
      def processes = [self]

      def start = fact("from")
      def finish = timeline.finish
      def wall_start = fact("wall_ns") + start - fact("monotonic_ns")
      def seconds = (finish - start - timeline.gaps.sum { |from, to| to - from }) / 1e9
      def set_up_from = [fact("set_up") || fact("monotonic_ns"), start].min
      def ready_at = [start, *ending&.fetch("ready", nil)].max.clamp(..outline.finish)
      def closed_at = [outline.finish, *ending&.fetch("at", nil)].max
      def scope(globs = nil) = Scope.new(globs, fact("folders"))

      # Those dropped before a flight recorder's first block are not this file's loss.
      def dropped = [*@dropped, *ending&.fetch("dropped")].max.to_i - @dropped.min.to_i

      def name(kind, number) = number&.then { names(kind)[number.to_i] || Blame::OTHER }
      def names(kind) = @names[kind]
      def visits = @visits ||= timeline.visits.transform_keys { |point| name("points", point).to_s }

      # The limit stands for all the names past it, and no event has the number after that.
      def number_of(kind, name) = names(kind).index(name) || (Native::NAME_LIMIT + (name == Blame::OTHER ? 0 : 1))

      # For each stack at which queries released the GVL, the commonest of their names.
      def query_names
        @query_names ||= timeline.queries.sort_by(&:last).filter_map do |stack, number, _releases|
          names("queries")[number]&.then { |name| [stack, name] }
        end.to_h
      end

      def stacks = @written.stacks
      def stack_numbers(pool) = @written.numbers_in(pool)

      # Of events, in order. They are there until the timeline has been made of them, unless they are to be kept.
      def blocks = @blocks.sort.map(&:last)
      def keep_blocks = @keeps_blocks = true

      def keep_only(kept)
        @blocks.clear
        @dropped = []
        @outline = nil
        kept.each { |block| accept_events?(block.to_s) }
      end

      def timeline = @timeline ||= whole(decode).tap { @blocks.clear unless @keeps_blocks }

      def outline
        @outline ||= (@timeline || whole(decode)).then do |line|
          Outline.new(line.finish, line.visits.values.max.to_i, line.threads.compact.map(&:first))
        end
      end

      def description(id) = @descriptions[id]

      # In a child, the one that forked it. That is its oldest, if it was killed before it said.
      def main_thread = @descriptions.each_value.find { |row| row[2] == true }&.first || outline.threads.min

      # The program's, without ours.
      def threads = all_threads.reject { |thread| BackgroundThread.named?(thread.name) }

      def all_threads
        @all_threads ||= timeline.threads.each_with_index.filter_map do |row, number|
          id, counts = row || next
          _, name, main, priority, kernel_id = @descriptions[id]
          name ||= "main" if main
          RecordedThread.new(number, id, name || "thread #{id}", !name.nil?, main == true, priority.to_i, kernel_id,
                             Times.new(counts))
        end
      end

      def blame_record
        thread_names = []
        all_threads.each { |thread| thread_names[thread.number] = thread.name if thread.named }
        parties, waits, holds = timeline.blame(names("labels").map { |label| label || Blame::OTHER }, thread_names)
        holds.each_value { |hold| hold[-1] = stacks.backtrace(hold.last) }
        BlameTable.new(parties, waits, holds, names("regions")).to_record(scope)
      end

      private

      def decode
        unread = blocks
        Native::Timeline.decode(start) { unread.shift&.to_s }
      end

      def whole(line)
        line or raise FileError, "process #{pid}'s recording is too large to analyse: the limit is " \
                                 "#{Native::Timeline::MAX_SPANS} spans, if memory allows. Record for less time"
      end

      def earliest(note) = [header, note].compact.min_by { |own| own["from"] }
      def add_threads(rows) = rows.each { |row| @descriptions[row.first] = row }

      def accept_events?(payload)
        return false if payload.bytesize < BLOCK_HEADER_BYTES

        sequence, dropped = payload.unpack("Q<Q<")
        @blocks[sequence] = @spool.keep(payload)
        @dropped = [*@dropped, dropped].minmax
        true
      end
    end
  end
end
