# frozen_string_literal: true

require "json"
require "tmpdir"

# Work whose use of the GVL is known beforehand.
module Work
  def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

  def spin_for(seconds)
    deadline = now + seconds
    nil while now < deadline
  end

  # Units that last until a deadline come at a steady rate, however the speed of a shared machine wanders.
  def repeat_for(seconds)
    deadline = now + seconds
    yield while now < deadline
  end

  # A fixed amount of work, which unlike a deadline cannot absorb a delay.
  def compute(milliseconds)
    count_to(milliseconds * Work.steps_per_millisecond)
  end

  # In short calls, since an interrupt throws the rest of a call out of YJIT.
  def count_to(steps) = (steps / 500).to_i.times { count_briefly }

  def count_briefly
    step = 0
    step = step.succ while step < 500
  end

  def self.steps_per_millisecond
    @steps_per_millisecond ||= begin
      worker = Object.new.extend(Work)
      times = Array.new(60) { worker.now.tap { worker.count_to(50_000) }.then { |began| worker.now - began } }
      (50 / times.last(20).min).round
    end
  end

  def background(name = nil, &)
    Work.steps_per_millisecond
    Thread.new(&).tap do |thread|
      thread.name = name
      (@threads ||= []) << thread
    end
  end

  def workers(count, &body) = Array.new(count) { background { loop(&body) } }

  # The block holds the GVL while a thread named "victim" waits for it.
  def beside_a_waiter
    gate = Thread::Queue.new
    victim = background("victim") { gate.pop }
    wait_until { victim.stop? }
    gate << true
    yield
    victim.join
  end

  def stop_threads
    (@threads ||= []).each(&:kill).each(&:join).clear
  end

  def resident_megabytes
    GC.start
    status = "/proc/self/status"
    (File.exist?(status) ? File.read(status)[/VmRSS:\s*(\d+)/, 1] : `ps -o rss= -p #{Process.pid}`).to_i / 1024.0
  end

  # Profiles until each target's interval is narrow, so that a slow machine takes longer instead of failing.
  # It never looks at the answer. A test's margin should be twice `reach`, which is a part of the new throughput.
  def profile_until_narrow(targets, reach: 0.1)
    profile_until(targets:) do |so_far|
      estimates = so_far.points.product(targets).map { |point, target| so_far.predict(target, point:).throughput }
      estimates.any? && estimates.all? { |each| each.change && each.high - each.low < 2 * reach * (1 + each.change) }
    end
  end

  # Experiments that end after the last look are left out, so the result has the predictions that the block saw.
  def profile_until(**)
    Dir.mktmpdir do |folder|
      path = File.join(folder, "profile.jsonl")
      running = GvlCoz.start_profile(output: path, duration: 100, **)
      seen = []
      while running.running?
        sleep 0.5
        break if yield GvlCoz::Profile.from_records(seen = records_in(path))
      end
      running.finish
      GvlCoz::Profile.from_records(seen + records_in(path).drop(seen.size).reject { _1["type"] == "experiment" })
    ensure
      running&.finish
    end
  end

  def records_in(path) = File.readlines(path).select { |line| line.end_with?("\n") }.map { |line| JSON.parse(line) }

  def wait_until(limit = 10)
    deadline = now + limit
    until yield
      raise "gave up waiting" if now > deadline

      sleep 0.002
    end
  end
end
