# frozen_string_literal: true

count = Integer(ENV.fetch("RAILS_MAX_THREADS", 3))
threads count, count
bind "tcp://127.0.0.1:#{ENV.fetch("PORT", 3000)}"
workers Integer(ENV.fetch("WEB_CONCURRENCY", 0))

forking = ENV.fetch("SHOP_FORKING", "preload")
preload_app! forking == "preload"
fork_worker 0 if forking == "fork_worker"
