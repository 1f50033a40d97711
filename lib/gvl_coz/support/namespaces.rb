# frozen_string_literal: true

# Each folder's module. They are declared here so that they are private whichever of their files has loaded.
module GvlCoz
  # The records of a profile, their writer and their reader.
  module ProfileFile; end

  # The chunks of a recording, their writer and their reader.
  module RecordingFile; end

  # Logs what the threads do with the GVL.
  module Recorder; end

  # Runs live experiments.
  module Experiments; end

  # Makes units of Rack's requests and of jobs, and passes their times on.
  module Integrations; end

  # The statistics of profiles and recordings.
  module Analysis; end

  # Predicts from a model of a recording.
  module Replay; end

  # Names what limits a point, and the changes that would help.
  module Diagnosis; end

  # Searches hosts, processes and threads for the cheapest set-up that meets a goal.
  module Planning; end

  # Writes the formats of other viewers.
  module Exports; end

  # One model of a report, and its renderers.
  module Reports; end

  # Compares two files.
  module Diff; end

  # Answers the questions of a running process, from outside it.
  module Analyst; end

  # The gvl_coz command.
  module CLI; end

  private_constant :ProfileFile, :RecordingFile, :Recorder, :Experiments, :Integrations, :Analysis, :Replay, :Exports,
                   :Diagnosis, :Planning, :Reports, :Diff, :Analyst, :CLI
end
