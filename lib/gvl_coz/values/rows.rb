# frozen_string_literal: true

# The rows that profiles and recordings share. Users know them as Profile::Rank, ThreadRow and Warning.
module GvlCoz
  # `gain` is the improvement at a 50% speedup; `share` is the target's part of the working threads' time.
  RankRow = Struct.new(:target, :point, :by, :share, :gain)

  # In a profile, times are those of the periods without delays.
  ThreadTimes = Struct.new(:host, :pid, :id, :name, :wall, :held, :waited, :blocked, :gc, :releases, :preemptions)

  ReportWarning = Struct.new(:code, :message)

  private_constant :RankRow, :ThreadTimes, :ReportWarning
end
