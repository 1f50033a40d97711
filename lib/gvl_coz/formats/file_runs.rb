# frozen_string_literal: true

module GvlCoz
  # Sorts files into the runs that they came from. One file is never split, since one command wrote it.
  class FileRuns
    # One process's part of a file. Times are seconds since 1970, and `parent` is a pid. A profile has only times.
    Part = Struct.new(:path, :from, :to, :host, :pid, :parent)
    Run = Struct.new(:paths, :from, :to)

    # Seconds. A child may begin so long after its parent or a short-lived sibling has ended, as a daemon does.
    MOMENT = 1.0

    # Enough to find them by, without a line for a whole folder.
    NAMED = 3

    def self.describe(runs)
      named = runs.last(NAMED).map do |run|
        others = " and #{run.paths.size - 1} more" if run.paths.size > 1
        "#{Text.valid(File.basename(run.paths.fetch(0)))}#{others} (#{Time.at(run.from).utc.strftime("%F %T UTC")})"
      end
      [*("#{runs.size - NAMED} earlier" if runs.size > NAMED), *named].join(", ")
    end

    def initialize(parts)
      @files = parts.group_by(&:path).values.sort_by { |own| own.map(&:from).min.to_f }
    end

    # Oldest first.
    def to_a
      @to_a ||= begin
        members = []
        @files.each_with_object([]) do |parts, runs|
          whole = Run.new([parts.fetch(0).path], parts.map(&:from).min, parts.map(&:to).max)
          if runs.any? && continues?(runs.fetch(-1), whole, members, parts)
            lengthen(runs.fetch(-1), whole)
          else
            runs << whole
            members.clear
          end
          members.concat(parts)
        end
      end
    end

    def several? = to_a.size > 1

    # For a reader that has used them all.
    def pooled(advice)
      names = FileRuns.describe(to_a)
      ["several_runs", "These files are from #{to_a.size} runs, and all were used: #{names}. #{advice}"]
    end

    private

    def continues?(run, file, members, parts)
      return true if file.from <= run.to

      file.from - run.to < MOMENT && parts.any? { |part| members.reverse_each.any? { |other| kin?(other, part) } }
    end

    def kin?(earlier, later)
      return false unless earlier.host == later.host && later.parent

      later.parent == earlier.pid || (later.parent == earlier.parent && brief?(earlier) && brief?(later))
    end

    def brief?(part) = part.to - part.from < MOMENT

    def lengthen(run, file)
      run.paths.concat(file.paths)
      run.to = [run.to, file.to].max
    end
  end
  private_constant :FileRuns
end
