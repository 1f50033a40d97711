# frozen_string_literal: true

listen "127.0.0.1:#{ENV.fetch("PORT", 3000)}"
worker_processes Integer(ENV.fetch("WEB_CONCURRENCY", 2))

# Once a worker has served so many, the others are replaced by copies of it.
refork_after [20, false]
