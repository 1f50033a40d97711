# frozen_string_literal: true

require_relative "cause_words"
require_relative "change_words"
require_relative "cures"
require_relative "limit"
require_relative "recommendation"
require_relative "../values/cause"

module GvlCoz
  module Diagnosis
    # Decides which of the measured limits hold a point back, in what order, and tries their cures.
    class Causes
      # Of the units' time. Below the first, a limit is not worth a sentence. From the second, a queue sets the pace.
      NOTABLE = 0.05
      MAJOR = 0.15

      # The GVL is full when it is held for this much of the time, which leaves a little for hand-overs, or when
      # units spend this much of theirs waiting for it.
      FULL = 0.85
      CONTENDED = 0.3

      # Of the workers' time, for them all to be busy; and of the units', for them to be mostly waiting.
      BUSY = 0.9
      MOSTLY = 0.4

      # Of the workers' time. With less in units, there are workers to spare.
      SPARE = 0.5

      # More threads would only lengthen these queues. Stalls make one only where the GVL is full.
      QUEUES = %i[hog pool lock fiber_stall].freeze
      STALLS = %i[holder_asleep cpu_starved].freeze

      # `trial` asks what-ifs. It answers nil where there is no replay.
      def initialize(point, limits, trial)
        @point = point
        @limits = limits.to_a.select { |limit| limit.share >= NOTABLE }.sort_by { |limit| -limit.share }
        @setup = limits.setup
        @trial = trial
        @cures = Cures.new(@setup)
        @tried = {}
      end

      def to_a = @to_a ||= chosen.map { |limit| cause(limit) }

      # Whether the threads queue for something other than an ordinary turn at the GVL.
      def queue? = major.any? { |limit| QUEUES.include?(limit.kind) || (gvl_full? && STALLS.include?(limit.kind)) }

      # The cures that would help. A shorter wait is among the fixes.
      def recommendations
        all = chosen.flat_map { |limit| tried(limit) } + [thread_count].compact
        all.select { |cure| cure.title && @trial.gains.helps?(cure.prediction) }.uniq(&:title)
      end

      private

      # Workers that are mostly free need more of them only for bursts of arrivals.
      def thread_count
        count = @trial.threads unless queue?
        return unless count

        cure = try(@cures.threads(count))
        spare = count > @setup.threads.to_i && @setup.busy.to_f < SPARE
        cure unless spare && @trial.gains.figure(cure.prediction)&.last&.metric == :throughput
      end

      # Behind a queue, a shorter wait for a service would only make the queue longer.
      def chosen
        @chosen ||= begin
          first = queue? || gvl_full? ? major : major + waits
          first.sort_by.with_index { |limit, index| [-limit.share, index] } | obstacles
        end
      end

      def gvl_full? = @setup.gvl_taken >= FULL || @setup.gvl_waits >= CONTENDED
      def obstacles = @limits.select { |limit| limit.kind == :gvl_full ? gvl_full? : limit.kind != :service }

      # Where the GVL is full too, a lock or pool may only be the place in which threads wait for it.
      def major
        @major ||= obstacles.select do |limit|
          next true if limit.kind == :gvl_full

          limit.share >= MAJOR && !(%i[pool lock].include?(limit.kind) && gvl_full? && futile?(limit))
        end
      end

      def waits
        service = @limits.find { |limit| limit.kind == :service && limit.share >= MAJOR }
        share = service ? service.share : @setup.joins.to_f
        short = Limit.new(kind: :too_few_threads, share:, where: service&.where, name: service&.name)
        [(short if too_few_threads?(short)), service].compact
      end

      def too_few_threads?(limit)
        return false if @setup.busy.to_f < BUSY || limit.share < MAJOR

        prediction = tried(limit).fetch(0).prediction
        prediction ? @trial.gains.helps?(prediction) : limit.share >= MOSTLY
      end

      def futile?(limit) = tried(limit).all? { |cure| @trial.gains.futile?(cure.prediction) }

      def tried(limit)
        @tried[limit] ||= @cures.for(limit, (more_threads if limit.kind == :too_few_threads)).map { try(_1, limit) }
      end

      def more_threads = @trial.threads&.then { |count| count if count > @setup.threads.to_i }

      def try(cure, limit = nil)
        change = cure.change
        prediction = change && @trial.predict(change)
        prediction = nil unless @trial.gains.known?(prediction)
        slowed = @trial.slowed(change, limit&.label) if change && prediction && cure.kind == :timeslice
        costs = slowed ? [slowed] : [cure.cost, (ChangeWords.cost(prediction) if prediction)].compact
        cost = costs.join(" ") if costs.any?
        Recommendation.new(cure.kind, @point, cure.title, cure.text, cost, prediction)
      end

      def cause(limit)
        cures = tried(limit)
        best = cures.find { |cure| @trial.gains.helps?(cure.prediction) } || cures.fetch(0)
        others = (cures - [best]).map { |cure| "Or #{cure.title.to_s.sub(/./, &:downcase)}." }
        cure = [best.text, @trial.gains.sentence(best.prediction), best.cost, *others].compact.join(" ")
        Cause.new(limit.kind, @point, limit.share.clamp(0.0, 1.0), limit.where, limit.name,
                  CauseWords.new(limit, @setup).to_s, cure, best.prediction)
      end
    end
  end
end
