# frozen_string_literal: true

desc "Switch modes at random under a hostile program (SECONDS=60, SEED=1)"
task(stress: :compile) { ruby "test/stress/run.rb", verbose: false }
