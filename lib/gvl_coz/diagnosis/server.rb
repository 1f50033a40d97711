# frozen_string_literal: true

module GvlCoz
  module Diagnosis
    Server = Struct.new(:threads, :processes, :isolation)

    # How each change is made under one server: two settings with a place for the count, and a sentence.
    class Server
      WEB = "Route it to a server process of its own, or move its work to a background job."
      QUEUE = "Give it a queue of its own, which another process works on."

      # By a namespace that is in the stacks of its workers.
      KNOWN = {
        "Puma::" => new("RAILS_MAX_THREADS=%d, or `threads` in config/puma.rb",
                        "WEB_CONCURRENCY=%d, or `workers` in config/puma.rb", WEB),
        "Sidekiq::" => new("RAILS_MAX_THREADS=%d, or `concurrency:` in config/sidekiq.yml", "start %d of Sidekiq",
                           "#{QUEUE} A Sidekiq capsule still shares the GVL, and only limits how many run at once."),
        "SolidQueue::" => new("`threads: %d` in config/queue.yml", "`processes: %d` in config/queue.yml", QUEUE),
        "GoodJob::" => new("GOOD_JOB_MAX_THREADS=%d", "start %d of GoodJob", QUEUE),
        "Resque::" => new(nil, "COUNT=%d for rake resque:workers", QUEUE),
        "Pitchfork::" => new(nil, "`worker_processes %d`", WEB),
        "Unicorn::" => new(nil, "`worker_processes %d`", WEB)
      }.freeze
      UNKNOWN = new("RAILS_MAX_THREADS=%d under Puma or Sidekiq", "WEB_CONCURRENCY=%d under Puma",
                    "Under Sidekiq that takes a queue of its own, since a capsule shares the GVL.").freeze

      # A web process has Sidekiq's client in its stacks, so the first that is found counts.
      def self.of(method_names)
        KNOWN.find { |prefix, _server| method_names.any? { |name| name&.start_with?(prefix) } }&.last || UNKNOWN
      end

      # In brackets, to follow the advice.
      def hint(setting, count) = self[setting] ? " (#{format(self[setting], count)})" : ""
    end
  end
end
