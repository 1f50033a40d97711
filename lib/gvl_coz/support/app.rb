# frozen_string_literal: true

module GvlCoz
  # What the integrations have learnt of the application, for the code beneath them.
  module App
    REQUEST = "request"
    JOB = "job"

    @units_served = 0

    class << self
      # `root` is its folder, where a framework has said which that is. `booted` is true in a server.
      # `on_tune` is called whenever the setting `tune` is written, and `tuned` is what the tuner has chosen.
      attr_accessor :root, :booted, :executor, :units_served, :on_tune, :tuned
    end
  end
  private_constant :App
end
