# frozen_string_literal: true

module GvlCoz
  module Diagnosis
    Server = Struct.new(:threads, :processes, :isolation, :kind, :file, :lines)

    # How each change is made under one server: two settings with a place for the count, and a sentence. `kind` is :web
    # or :jobs, and `lines` are a whole set-up as it is written in `file`.
    class Server
      WEB = "Route it to a server process of its own, or move its work to a background job."
      QUEUE = "Give it a queue of its own, which another process works on."

      # By a namespace that is in the stacks of its workers.
      KNOWN = {
        "Puma::" => new("RAILS_MAX_THREADS=%d, or `threads` in config/puma.rb",
                        "WEB_CONCURRENCY=%d, or `workers` in config/puma.rb", WEB, :web, "config/puma.rb",
                        ["workers %<forked>d", "threads %<threads>d, %<threads>d", "preload_app!"]),
        "Sidekiq::" => new("RAILS_MAX_THREADS=%d, or `concurrency:` in config/sidekiq.yml", "start %d of Sidekiq",
                           "#{QUEUE} A Sidekiq capsule still shares the GVL, and only limits how many run at once.",
                           :jobs, "config/sidekiq.yml",
                           ["# Start %<processes>d of Sidekiq on each host.", ":concurrency: %<threads>d"]),
        "SolidQueue::" => new("`threads: %d` in config/queue.yml", "`processes: %d` in config/queue.yml", QUEUE, :jobs,
                              "config/queue.yml",
                              ["workers:", "  - processes: %<processes>d", "    threads: %<threads>d"]),
        "GoodJob::" => new("GOOD_JOB_MAX_THREADS=%d", "start %d of GoodJob", QUEUE, :jobs, "the environment",
                           ["# Start %<processes>d of GoodJob on each host.", "GOOD_JOB_MAX_THREADS=%<threads>d"]),
        "Resque::" => new(nil, "COUNT=%d for rake resque:workers", QUEUE, :jobs, "the environment",
                          ["COUNT=%<processes>d"]),
        "Pitchfork::" => new(nil, "`worker_processes %d`", WEB, :web, "config/pitchfork.rb",
                             ["worker_processes %<processes>d"]),
        "Unicorn::" => new(nil, "`worker_processes %d`", WEB, :web, "config/unicorn.rb",
                           ["worker_processes %<processes>d", "preload_app true"])
      }.freeze
      UNKNOWN = new("RAILS_MAX_THREADS=%d under Puma or Sidekiq", "WEB_CONCURRENCY=%d under Puma",
                    "Under Sidekiq that takes a queue of its own, since a capsule shares the GVL.").freeze

      # A web process has Sidekiq's client in its stacks, so the first that is found counts.
      def self.of(method_names)
        KNOWN.find { |prefix, _server| method_names.any? { |name| name&.start_with?(prefix) } }&.last || UNKNOWN
      end

      def jobs? = kind == :jobs

      # The text for each file. An unknown server gets Puma's and Sidekiq's. Puma needs no master for one process.
      def configuration(processes, threads)
        counts = { processes:, threads:, forked: processes > 1 ? processes : 0 }
        servers = file ? [self] : KNOWN.values.first(2)
        servers.to_h { |server| [server.file, format("#{server.lines.join("\n")}\n", counts)] }
      end

      # In brackets, to follow the advice.
      def hint(setting, count) = self[setting] ? " (#{format(self[setting], count)})" : ""
    end
  end
end
