# frozen_string_literal: true

count = Integer(ENV.fetch("RAILS_MAX_THREADS", 3))
threads count, count
bind "tcp://127.0.0.1:#{ENV.fetch("PORT", 3000)}"
workers Integer(ENV.fetch("WEB_CONCURRENCY", 0))

case ENV.fetch("SHOP_FORKING", "preload")
when "preload" then preload_app! true
when "fork_worker" then fork_worker 0
else preload_app! false
end
