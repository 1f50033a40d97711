# frozen_string_literal: true

module GvlCoz
  # What keeps experiments from being run, or from seeing everything.
  module Obstacles
    SAMPLER_TROUBLES = {
      signal_taken: ["sampling_stopped", "The program took over the sampler's signal, so sampling stopped. Set its " \
                                         "trap before the first unit of work, and the sampler will choose another."],
      sampled_late: ["sampled_late", "A library has put its own handler for memory faults in place of gvl_coz's, so " \
                                     "stacks were read a little after each sample's moment. Time in a C method is " \
                                     "charged to its caller, and YJIT's code runs slower. If the library installs " \
                                     "its handler once, load and start it before gvl_coz starts sampling."],
      too_many_stacks: ["too_many_stacks", "The program has more stacks than the sampler keeps; new calls were " \
                                           "charged to their callers."]
    }.freeze

    # Why the virtual clock would be wrong in this process, or nil.
    def self.thread_mode
      cause, fix = thread_mode_cause
      "Experiments cannot run with #{cause}, so only the timers ran. For predictions, #{fix}." if cause
    end

    def self.thread_mode_cause
      if RUBY_DESCRIPTION.include?("+MN")
        ["M:N threads", "unset RUBY_MN_THREADS"]
      elsif Ractor.count > 1
        ["more than one Ractor", "profile the work in the main Ractor alone"]
      elsif Fiber.scheduler || Native.troubles.include?(:fiber_scheduler) || Native.recorder_status&.last
        ["a fiber scheduler", "profile the work on plain threads"]
      end
    end

    # A warning's code and message, or nil.
    def self.sampler_trouble = SAMPLER_TROUBLES[Native.sampler_trouble]

    def self.too_many_names = (Native.troubles - [:fiber_scheduler]).map { |kind| too_many(kind.to_s) }

    def self.too_many(kind)
      nesting = " (or nested more than #{Native::NESTING_LIMIT})" if kind == "regions"
      "The program used more than #{Native::NAME_LIMIT} #{kind}#{nesting}, and the rest were not told apart. " \
        "Keep ids and other data out of their names."
    end
  end
  private_constant :Obstacles
end
