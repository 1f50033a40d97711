# frozen_string_literal: true

module GvlCoz
  # Chooses from one period's samples the targets that are different things to fix.
  #
  # Running and outside time are weighed apart, since either may be what limits the program.
  class Candidates
    MOST = 48

    # Of the period's length, on one thread.
    SMALLEST = 0.01
    SAME_THING = 0.8
    WHOLE_THREAD = 0.9
    OWN_WORK = 0.5

    def initialize(samples, seconds)
      @samples = samples.reject { |sample| sample.targets.empty? }
      @running = [@samples.sum(0.0, &:running), 1e-9].max
      @outside = [@samples.sum(0.0, &:outside), 1e-9].max
      @under = group(seconds * SMALLEST)
      @weights = @under.transform_values { |under| weigh(under) }
      @roots = @samples.group_by(&:root).transform_values { |under| weigh(under) }
    end

    # Heaviest first.
    def to_a
      eligible = @weights.keys.reject { |target| only_passes_on?(target) }
      distinct = eligible - eligible.flat_map { |target| duplicates(target, eligible) }
      chosen = distinct.reject { |target| whole_thread?(target) && callees(target, distinct).any? }
      chosen.max_by(MOST) { |target| @weights.fetch(target) }.map { |target| spell(target) }
    end

    private

    def group(smallest)
      under = {} #: Hash[String, Array[CallTree::Sample]]
      @samples.each { |sample| sample.targets.each { |target| (under[target] ||= []) << sample } }
      under.select { |_target, samples| samples.sum(0.0) { |each| each.running + each.outside } >= smallest }
    end

    def weigh(samples) = samples.sum(0.0) { |each| (each.running / @running) + (each.outside / @outside) }
    def line?(target) = target.start_with?("line:")

    # A line that mostly calls more of the user's code is not where the fix would go.
    def only_passes_on?(target)
      return false unless line?(target)

      own = @under.fetch(target).select do |sample|
        sample.targets.reverse.find do |each|
          !each.start_with?("native:")
        end == target
      end
      weigh(own) < @weights.fetch(target) * OWN_WORK
    end

    # The targets among these that run beneath it, with their weight there.
    def callees(target, among)
      beneath = Hash.new(0.0)
      @under.fetch(target).each do |sample|
        weight = weigh([sample])
        sample.targets.drop_while { |each| each != target }.drop(1).each { |callee| beneath[callee] += weight }
      end
      beneath.slice(*among)
    end

    # Of two with nearly the same time the inner one stays, unless that is a line of a method that can.
    def duplicates(target, among)
      same = callees(target, among).select { |_callee, weight| weight >= @weights.fetch(target) * SAME_THING }.keys
      return [] if same.empty?

      same.all? { |callee| line?(callee) } && !line?(target) ? same : [target]
    end

    def whole_thread?(target)
      @weights.fetch(target) >= @under.fetch(target).map(&:root).uniq.sum(0.0) { |root|
        @roots.fetch(root)
      } * WHOLE_THREAD
    end

    def spell(target)
      under = @under.fetch(target)
      mostly_waits = under.sum(0.0, &:outside) >= under.sum(0.0) { |each| each.running + each.outside } * SAME_THING
      line?(target) && mostly_waits ? target.sub("line:", "wait:") : target
    end
  end
  private_constant :Candidates
end
