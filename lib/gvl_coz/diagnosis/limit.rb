# frozen_string_literal: true

module GvlCoz
  module Diagnosis
    # Something that takes a part of the units' time, as it was measured. It may yet turn out to be no cause. A pool
    # has so many `places`. A hog may have a `label`, and is `unyielding` if the end of a timeslice does not stop it.
    Limit = Struct.new(:kind, :share, :where, :name, :places, :label, :unyielding, keyword_init: true)

    # What the processes at a point had. `gvl_taken` and `busy` are parts of the time: in which some thread held the
    # GVL, and in which a worker had a unit. `gvl_waits` is the part of the units' time spent behind ordinary holds.
    # `joins` is their part in waits for other threads, at no lock or pool. `pools` has each one's size by its place.
    # `hosts` is given only for a fleet's segments.
    # Whatever the file does not show is nil.
    Setup = Struct.new(:threads, :processes, :cores, :ruby, :timeslice, :server, :forks, :fibers, :gvl_taken, :busy,
                       :gvl_waits, :joins, :pools, :hosts, keyword_init: true)
  end
end
