# frozen_string_literal: true

require_relative "change_words"
require_relative "../replay/change"
require_relative "../replay/resources"
require_relative "../stacks/target"
require_relative "../support/figures"

module GvlCoz
  module Diagnosis
    # The changes of setting that may lift each kind of limit, likeliest first.
    class Cures
      # `title` is a few words, `text` says how, and `change` is for a what-if, or nil if there is none to ask.
      Cure = Struct.new(:kind, :title, :text, :change, :cost)

      # Seconds: the least that Ruby takes.
      TIMESLICE = 0.01

      # Times the recorded threads. No recording shows whether a service can take that much more.
      LARGE_STEP = 2
      BY_STEPS = "That holds only if what they wait for can take the load, so go by steps."

      SQLITE = "SQLite's busy_timeout keeps it, and busy_handler_timeout= does not."

      def initialize(setup)
        @setup = setup
      end

      # `threads` is the count that replay recommends, or nil.
      def for(limit, threads)
        case limit.kind
        when :gvl_full then [processes]
        when :too_few_threads then [@setup.forks ? processes : threads(threads || (@setup.threads.to_i * 2))]
        when :hog then against_hog(limit)
        when :holder_asleep then [one_thread(limit)]
        when :pool then [pool(limit), all_pools].compact
        else [send(limit.kind, limit)]
        end
      end

      def threads(count)
        title = "Run #{Text.count(count, "thread")} in each process"
        Cure.new(:threads, title, "#{title}#{@setup.server.hint(:threads, count)}.", { threads: count },
                 (BY_STEPS if count > @setup.threads.to_i * LARGE_STEP))
      end

      private

      def spare_cores = @setup.cores.to_i - @setup.processes

      def processes
        doubled = [@setup.processes * 2, Replay::Change::PROCESSES.end].min
        count = spare_cores.positive? ? [doubled, @setup.cores.to_i].min : doubled
        cores = count if @setup.cores && !spare_cores.positive? && !@setup.forks
        title = "Run #{count} processes#{" on #{cores} cores" if cores}"
        Cure.new(:processes, title, "#{title}, each with a GVL of its own#{setting_for(count)}.",
                 { processes: count, cores: }.compact)
      end

      def setting_for(processes)
        hosts = @setup.hosts.to_i
        return @setup.server.hint(:processes, processes) if hosts < 2

        each = processes.fdiv(hosts).ceil
        ": #{each} on each of the #{hosts} hosts#{@setup.server.hint(:processes, each)}"
      end

      def against_hog(limit)
        return [isolation(limit)] if limit.unyielding

        cures = [(timeslice(limit) if @setup.timeslice.to_f > TIMESLICE), isolation(limit)].compact
        settable_timeslice? ? cures : cures.reverse
      end

      def settable_timeslice? = !@setup.ruby.to_s.start_with?("3.3")

      def timeslice(limit)
        how = "RUBY_THREAD_TIMESLICE=10#{", which takes Ruby 3.4" unless settable_timeslice?}"
        title = "Shorten the timeslice to 10 ms"
        Cure.new(:timeslice, title, "#{title} (#{how}).", { timeslice: TIMESLICE },
                 "#{limit.label || "The long work"} then gives way more often, and takes longer.")
      end

      def isolation(limit)
        title = "Isolate #{limit.label || "that work"} in a process of its own"
        Cure.new(:isolate, title, "#{title}. #{@setup.server.isolation}", limit.label&.then { { isolate: _1 } })
      end

      def one_thread(limit)
        sqlite = " #{SQLITE}" if limit.name&.start_with?("SQLite3")
        Cure.new(:threads, "Run 1 thread in each process",
                 "Use a call that releases the GVL while it waits.#{sqlite} Until then, run 1 thread in each " \
                 "process#{@setup.server.hint(:threads, 1)} and add processes: more threads only wait for the sleeper.",
                 ({ threads: 1 } if @setup.threads.to_i > 1))
      end

      def cpu_starved(_limit)
        title = "Give each process a core of its own"
        Cure.new(:cores, title, "#{title}: raise the CPU limit, or move other programs off these cores.",
                 { cores: @setup.cores.to_f.ceil + @setup.processes })
      end

      def gc(_limit)
        Cure.new(:heap, "Halve the time in GC with a larger heap",
                 "Give Ruby a larger heap, so that it collects half as often (RUBY_GC_HEAP_{0..4}_INIT_SLOTS; for " \
                 "large strings and arrays, RUBY_GC_MALLOC_LIMIT and its _MAX), or allocate less.",
                 { speedup: { Target::GC => Target::USUAL_SPEEDUP } }, "A larger heap takes more memory.")
      end

      def pool(limit)
        size = [@setup.threads.to_i, limit.places.to_i + 1].max
        setting = { Replay::Resources::ACTIVE_RECORD => " (`pool: #{size}` in config/database.yml)",
                    "ConnectionPool" => " (`size: #{size}`)" }[limit.name]
        title = "Enlarge the pool#{" at #{limit.where}" if limit.where && small_pools.size > 1} to #{size}"
        Cure.new(:pool, title, "#{title}#{setting}.", ({ pool: { limit.where || limit.name => size } } if limit.places),
                 "That is up to #{size * @setup.processes} connections, for which the service must have room.")
      end

      def small_pools = @setup.pools.to_h.select { |_where, places| places < @setup.threads.to_i }.keys

      # The queue at one pool may only move to the next.
      def all_pools
        return if small_pools.size < 2

        title = "Enlarge the pools at #{small_pools.join(" and ")} to #{@setup.threads}"
        Cure.new(:pool, title, "#{title}.", { pool: small_pools.to_h { |where| [where, @setup.threads] } },
                 "Their services must have room for that many connections.")
      end

      def lock(limit)
        Cure.new(:unlock, "Remove the lock in #{limit.name}",
                 "Remove the lock, or move the slow work out from under it.",
                 ({ unlock: limit.where || limit.name } if limit.places), "What it guards must be safe without it.")
      end

      def service(limit)
        change = limit.where&.then { |where| { speedup: { "wait:#{where}" => Target::USUAL_SPEEDUP } } }
        Cure.new(:wait, nil, "Make fewer or quicker calls#{", so that the wait there is halved" if change}.", change)
      end

      def fiber_stall(_limit)
        Cure.new(:thread, nil, "Move that work to a thread or a background job, or use a library that lets other " \
                               "fibers run while it waits.")
      end
    end
  end
end
