# frozen_string_literal: true

require_relative "../replay/resources"
require_relative "../support/figures"

module GvlCoz
  module Diagnosis
    # The sentence that tells each kind of limit.
    class CauseWords
      def initialize(limit, setup)
        @limit = limit
        @setup = setup
      end

      def to_s = send(@limit.kind)

      private

      def share = "#{Figures.percent(@limit.share)} of the time"
      def at = @limit.where&.then { |where| " at #{where}" unless @limit.name&.end_with?(where) }
      def inside = "#{" in #{@limit.name}" if @limit.name}#{at}"
      def mostly(lead) = inside.empty? ? "" : " #{lead}#{inside}."

      def gvl_full
        what = @setup.fibers ? "the fibers' thread" : "the GVL, the lock that lets one thread run Ruby at a time"
        "Ruby code fills #{what}. That code, and waiting for a turn, take #{share}.#{mostly("The most is")}"
      end

      def hog
        length = @limit.unyielding ? "for longer than a timeslice" : "for whole timeslices"
        "#{@limit.label || "One thread"} holds the GVL #{length}#{inside}, and waiting behind it takes #{share}."
      end

      def holder_asleep
        "#{@limit.name || "C code"}#{at} sleeps or does I/O without releasing the GVL, so that no other thread can " \
          "run. That takes #{share}."
      end

      def cpu_starved
        "The thread that holds the GVL is often ready to run but has no core, or has used up its CPU quota. That " \
          "takes #{share}."
      end

      def gc = "Garbage collection stops every thread, and takes #{share}.#{mostly("Most of it begins")}"

      def pool
        name = { Replay::Resources::ACTIVE_RECORD => "Active Record's pool",
                 "ConnectionPool" => "The ConnectionPool" }.fetch(@limit.name) { "The pool in #{@limit.name}" }
        size = " has #{Text.count(@limit.places, "place")} for #{Text.count(@setup.threads, "thread")}" if @limit.places
        "#{name}#{at}#{size || " is too small"}, and waiting for a place takes #{share}."
      end

      def lock = "Threads queue for a lock#{inside}, and that takes #{share}."

      def too_few_threads
        workers = @setup.forks ? "Every worker is busy with a child" : "Every thread is busy"
        "#{workers}, but they wait for #{share}, and the GVL has room for more.#{mostly("The longest wait is")}"
      end

      def service
        what = @limit.name == "Kernel#sleep" ? "Waiting" : "Waiting for replies"
        "#{what} takes #{share}.#{mostly("The longest wait is")}"
      end

      def fiber_stall
        "One fiber keeps its thread from the others#{inside}, and waiting for it takes #{share}."
      end
    end
  end
end
