# frozen_string_literal: true

# Each folder's module. They are declared here so that they are private whichever of their files has loaded.
module GvlCoz
  module ProfileFile; end
  module RecordingFile; end
  module Recorder; end
  module Experiments; end
  module Integrations; end
  module Analysis; end
  module Replay; end
  module Exports; end
  module Reports; end
  module Diff; end
  module Analyst; end
  module CLI; end

  private_constant :ProfileFile, :RecordingFile, :Recorder, :Experiments, :Integrations, :Analysis, :Replay, :Exports,
                   :Reports, :Diff, :Analyst, :CLI
end
