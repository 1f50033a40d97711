# frozen_string_literal: true

bind "tcp://127.0.0.1:#{ENV.fetch("PORT")}"
workers Integer(ENV.fetch("WEB_CONCURRENCY"))
threads Integer(ENV.fetch("THREADS")), Integer(ENV.fetch("THREADS"))
