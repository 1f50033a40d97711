# frozen_string_literal: true

require_relative "running"
require_relative "../results/profile"
require_relative "../runtime/collectors"

module GvlCoz
  # A profile in progress, from GvlCoz.start_profile. There is one at a time.
  class RunningProfile < Running
    def self.finish_automatic = Collectors.finish_automatic(:profile)&.then { |lifecycle| new(lifecycle) }

    private

    def results = Profile.from_records(@lifecycle.worker.log.records)
  end
end
