# frozen_string_literal: true

# Exact results for random arrivals at one queue. `load` is the arrivals in one mean service time, and times are in
# those.
module QueueingTheory
  module_function

  # The p95 of the wait and the service together, with exponential service: M/M/c.
  def exponential_p95(servers, load)
    return Float::INFINITY if load >= servers

    blocked = (1..servers).reduce(1.0) { |before, count| load * before / (count + (load * before)) }
    waits = blocked / (1 - (load / servers * (1 - blocked)))
    drain = servers - load + 1e-9
    (0.0..1e6).bsearch do |time|
      after_waiting = ((drain * Math.exp(-time)) - Math.exp(-drain * time)) / (drain - 1)
      ((1 - waits) * Math.exp(-time)) + (waits * after_waiting) <= 0.05
    end
  end

  # The same with one server and a fixed service time: M/D/1, by Erlang's sum. Floats cannot hold it near saturation.
  def fixed_p95(load)
    return Float::INFINITY if load >= 0.9

    1 + (0.0..15.0).bsearch do |wait|
      terms = (0..wait.floor).sum { |k| ((load * (k - wait))**k) * Math.exp(load * (wait - k)) / Math.gamma(k + 1) }
      (1 - load) * terms >= 0.95
    end
  end
end
