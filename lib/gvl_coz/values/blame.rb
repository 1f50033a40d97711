# frozen_string_literal: true

require_relative "blame_row"
require_relative "long_hold"

module GvlCoz
  # Who made whom wait, summed by name over records from BlameTable#to_record.
  class Blame
    GC = "(gc)"
    OTHER = "(other)"
    LONG_HOLDS = 10 # The costliest are the ones to fix, and each carries a stack.

    # Longest wait first.
    attr_reader :rows

    # A report leaves our own threads' waits out. It keeps the waits that they caused, which are the cost of measuring.
    def initialize(records, our_waits: false)
      waits = Hash.new(0.0) #: Hash[untyped, untyped]
      records.each { |record| record["waits"].each { |*sides, seconds| waits[sides] += seconds } }
      waits.reject! { |sides, _seconds| BackgroundThread.named?(sides[2]) } unless our_waits
      @rows = waits.map { |sides, seconds| BlameRow.new(sides, seconds) }.sort_by { |row| -row.seconds }.freeze
      @holds = records.flat_map { |record| record["holds"] }
    end

    def gc_waited = rows.select { |row| row.holder_label == GC }.map(&:seconds).sum(0.0)

    # Costliest first.
    def long_holds
      caused = rows.group_by(&:holder_label)
      all = @holds.group_by { |hold| hold["holder"] }.filter_map do |holder, holds|
        victim, cost = worst_victim(caused.fetch(holder, []))
        LongHold.new(sum(holds), victim, cost) if victim && cost
      end
      all.max_by(LONG_HOLDS, &:cost).freeze
    end

    private

    # All the victims that were folded together are no answer, while there is one with a name.
    def worst_victim(own_rows)
      costs = own_rows.group_by(&:victim_label).transform_values { |same| same.map(&:seconds).sum(0.0) }
      costs.except(OTHER).max_by(&:last) || costs.first
    end

    def sum(holds)
      sums = %w[count total squares].to_h { |key| [key, holds.map { |hold| hold[key] }.sum] }
      holds.max_by(1) { |hold| hold["longest"] }.fetch(0).merge(sums)
    end
  end
  private_constant :Blame
end
