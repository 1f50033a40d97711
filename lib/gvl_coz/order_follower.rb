# frozen_string_literal: true

require_relative "forks"
require_relative "run_order"
require_relative "running_profile"
require_relative "running_recording"
require_relative "servers/lookout"

module GvlCoz
  # Profiles or records a process under `gvl_coz run` or `record`, and each child that it forks.
  module OrderFollower
    def self.begin
      @order = RunOrder.from_environment or return
      settings = @order.remaining_settings
      # Threads do not survive a fork, so each child starts afresh.
      Forks.in_child { start } unless settings.is_a?(Settings) && settings.turn
      Servers::Lookout.begin
      start
    end

    # A recording starts again, so that the app's booting does not fill its tables. Nil without an order.
    def self.app_booted
      start if @order&.remaining_settings.is_a?(Recorder::Settings) && RunningRecording.finish_automatic
      @order
    end

    def self.start
      case (settings = @order.remaining_settings)
      when Settings then RunningProfile.start_automatic(Settings.new(**settings.to_h, crew: @order.path), @order.path)
      when Recorder::Settings then RunningRecording.start_automatic(settings, @order.path)
      end
    rescue StandardError => e
      warn "gvl_coz: not profiling process #{Process.pid}: #{e.message}"
    end
  end
  private_constant :OrderFollower
end
