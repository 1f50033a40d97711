# frozen_string_literal: true

require_relative "../analysis/candidates"
require_relative "../analysis/target_tree"
require_relative "../diagnosis/recorded_limits"
require_relative "../formats/recording/reader"
require_relative "../formats/recording/stacks"
require_relative "../replay/change"
require_relative "../replay/engine"
require_relative "../stacks/finished_tree"
require_relative "../stacks/scope"
require_relative "../stacks/target"

module GvlCoz
  module Analyst
    # Finds the candidates in a running profile's samples, and replays its opening recording for them.
    class TargetSearch
      def initialize(question, facts)
        @question = question
        @facts = facts
      end

      # `gains` has each target's, if the replay could tell them all.
      def to_h
        candidates = @facts[:search]&.then { |search| search(**search) } || []
        { candidates:, **@facts[:replay]&.then { |replay| replay(candidates, **replay) }.to_h }
      end

      private

      def attachment(name) = File.binread(@question.path(name))

      def search(seconds:, scope:, folders:)
        stacks = RecordingFile::Stacks.new
        stacks.add_frames(0, @facts.fetch(:frames, []))
        stacks.accept_calls?([1].pack("V") + attachment("calls"))
        tree = FinishedTree.read(Scope.new(scope, folders), stacks, attachment("times"))
        Analysis::Candidates.new([[tree, recent_times]], seconds).to_a
      end

      def recent_times
        now, earlier = %w[times earlier_times].map do |name|
          attachment(name).unpack("d*").each_slice(Analysis::TargetTree::DOUBLES_IN_A_TIME).to_h { [_1.first, _1] }
        end #: untyped
        now.flat_map do |stack, (_stack, running, outside, *rest)|
          _, ran_before, outside_before = earlier[stack]
          [stack, running - ran_before.to_f, outside - outside_before.to_f, *rest]
        end
      end

      def replay(candidates, path:, targets:, speedups:, scope:)
        track = RecordingFile::Reader.new.tap { |reader| reader.read_file(path) }.tracks.fetch(0)
        point, visits = track.visits.max_by { |_point, count| count }
        return unless point

        engine = Replay::Engine.new([track], point, scope:)
        seen = (candidates | targets).select { |target| engine.targets.seen?(target) }
        predictions = seen.product(speedups).map do |target, speedup|
          engine.predict(Replay::Change.new(speedup: { target => speedup }))
        end
        ranked = predictions.select { |prediction| prediction.speedup == Target.ranking_speedup(speedups) }
        { replay: { visits:, predictions: predictions.map(&:to_h), **limits(engine) }, gains: gains(engine, ranked) }
      end

      # The timers of a profile do not show locks, pools or places.
      def limits(engine)
        found = Diagnosis::RecordedLimits.new(engine.fleet)
        return {} if found.empty?

        { limits: { point: engine.fleet.point, all: found.to_a.map(&:to_h),
                    **found.setup.to_h.slice(:threads, :busy) } }
      end

      # The GVL is no candidate, so it can do without.
      def gains(engine, predictions)
        all = predictions.to_h do |prediction|
          [prediction.target.to_s, prediction[prediction.ranked_by].gain || engine.rough_gain(prediction.speedups)]
        end
        all.compact if all.any? && all.except(Target::GVL).values.all?
      end
    end
  end
end
