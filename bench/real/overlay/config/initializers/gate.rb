# frozen_string_literal: true

# Lets bench/gate.rb plant its faults and record, in a process that is already warm.
module GateControls
  SLOWDOWN = 0.2
  HOG_SECONDS = 0.15
  TRIAL_ROUNDS = 200

  class << self
    def call(env)
      asked = Rack::Request.new(env).params
      @recording&.stop
      size_faults unless Faults.slowdown_rounds
      Faults.planted = asked.key?("planted")
      @recording = asked["output"]&.then { |output| GvlCoz.start_recording(output:) }
      [200, {}, []]
    end

    # During the warm-up, each of the endpoint's requests is timed beside some rounds of the extra work.
    def time_request(&)
      return yield if Faults.slowdown_rounds

      (@trials ||= []) << [cpu_time(&), cpu_time { Faults.slowdown(TRIAL_ROUNDS) } / TRIAL_ROUNDS]
    end

    private

    # From then on, the work is a fixed number of rounds however fast the machine is.
    def size_faults
      request, round = @trials.last(@trials.size / 2).transpose.map { |times| times.sort[times.size / 2] }
      Faults.slowdown_rounds = (SLOWDOWN * request / round).round
      Faults.hog_rounds = (HOG_SECONDS / round).round
    end

    def cpu_time
      began = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
      yield
      Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) - began
    end
  end
end

if ENV["GATE"]
  Rails.application.configure do
    config.gvl_coz.skip += ["/gate"]
    routes.prepend { mount GateControls, at: "/gate" }

    config.to_prepare do
      Spree::Api::VariantsController.after_action { Faults.n_plus_one if Faults.planted }
      Spree::Api::CountriesController.after_action { Faults.hog if Faults.planted }
      Spree::Api::OrdersController.after_action { Faults.slowdown if Faults.planted }
      Spree::Api::OrdersController.prepend_around_action { |_controller, action| GateControls.time_request(&action) }
    end
  end
end
