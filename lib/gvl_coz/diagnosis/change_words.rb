# frozen_string_literal: true

require_relative "../stacks/target"
require_relative "../support/figures"

module GvlCoz
  module Diagnosis
    # Sentences about one replayed change.
    module ChangeWords
      class << self
        def outcome(prediction, metric)
          estimate = prediction[metric]
          subject = ["#{Figures::METRICS.fetch(metric)} at #{prediction.point}", *prediction.label].join(" for ")
          return "With #{change(prediction)}, #{subject} is inconclusive." unless estimate.change

          "With #{change(prediction)}, #{subject} would change by #{Figures.change(estimate)}."
        end

        def saturation(prediction)
          capacity = prediction.capacity
          return unless capacity&.change && !prediction.reason&.include?("saturates")

          "It would saturate at #{Figures.number(capacity.baseline.to_f * (1 + capacity.change.to_f))} a second."
        end

        def cost(prediction)
          recorded = prediction.recorded
          return unless recorded && prediction.throughput.change
          return unless prediction.settings.keys.intersect?(%i[threads processes isolate])

          processes = prediction.processes || recorded.fetch(:processes)
          processes += 1 if prediction.settings[:isolate]
          texts = [connections(prediction, recorded), *pools(prediction), machine(prediction, recorded, processes)]
          texts.compact.join(" ") if texts.any?
        end

        def assumed(prediction)
          traffic(prediction)&.+(" Databases, and pools that the recording does not show, have room.")
        end

        def setting(name, value)
          case name
          when :timeslice then "a timeslice of #{(value * 1000).round} ms"
          when :load then "#{value} times the traffic"
          when :pool then pool_sizes(value)
          when :unlock then "no waiting for the lock #{Array(value).join(" or ")}"
          when :isolate then "#{value} in a process of its own"
          else
            singular = name.to_s.sub(/(?<=ss)es\z|s\z/, "")
            "#{value} #{value == 1 ? singular : name}"
          end
        end

        # Names the pools that are smaller than the thread count.
        def pools(prediction)
          return [] if prediction.settings.key?(:pool)

          prediction.pools.select { |size, *| size < prediction.threads.to_i }.uniq.map do |size, of_database, grows|
            name = of_database ? "Active Record's pool" : "A ConnectionPool"
            grows ? "#{name} is taken to grow with the threads." : "#{name} is taken to stay at #{size}."
          end
        end

        private

        def pool_sizes(sizes)
          if sizes.is_a?(Hash)
            sizes.map do |name, size|
              "the pool #{name} at #{size}"
            end.join(" and ")
          else
            "a pool of #{sizes}"
          end
        end

        def connections(prediction, recorded)
          return unless prediction.connected?

          "At one for each thread, that is #{Text.count(prediction.connections, "database connection")} (now " \
            "#{recorded.fetch(:threads) * recorded.fetch(:processes)})."
        end

        def traffic(prediction)
          if prediction.traffic == :arrivals
            "Assumed: work arrives at its own pace, at the recorded times, and latency includes queueing for a worker."
          elsif prediction.clients
            "Assumed: a closed loop of #{Text.count(prediction.clients, "client")}, " \
              "and latency includes queueing for a worker."
          elsif prediction.traffic
            "Assumed: a closed loop with a backlog, which in a load test takes more clients than threads. Latency " \
              "runs from pick-up; queueing for a worker is inconclusive."
          end
        end

        def change(prediction)
          faster = prediction.speedups.map do |target, speedup|
            next "#{Figures.percent(speedup)} fewer calls at #{Target.new(target).name}" if Target.new(target).calls?

            target == Target::GVL ? "no waiting for the GVL" : "#{target} #{Figures.faster(speedup)}"
          end
          (faster + prediction.settings.map { |name, value| setting(name, value) }).join(" and ")
        end

        def machine(prediction, recorded, processes)
          return if processes == recorded.fetch(:processes)

          megabytes = prediction.memory&./(1_048_576.0)
          memory = " and up to #{megabytes.round} MB of memory (#{(megabytes / processes).round} MB each)" if megabytes
          cores = prediction.settings[:cores] || recorded.fetch(:cores)
          "The processes get #{Text.count(cores, "core")}#{memory}."
        end
      end
    end
  end
end
