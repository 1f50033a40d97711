# frozen_string_literal: true

require "fcntl"
require "tempfile"

module Stress
  # Every other profile and recording makes a point of its method.
  class Worker
    def perform(number) = number
  end

  # The acts that check what is the program's own: its descriptors, signals, memory and methods.
  # Those that would spoil the process for later acts, or need the mode to stay as it is, run in a child.
  module Belongings
    IN_A_CHILD = %i[reuse_descriptors handle_faults limit_file_size fork_masked keep_alive].freeze

    # The gem's own descriptors start at 200 where they are in the program's table.
    DESCRIPTORS = [*3..24, *200..212].freeze
    ROWS = 12

    def reuse_descriptors(number)
      in_quiet_child(number) do |own|
        close_all_but(own)
        files = DESCRIPTORS.map { |descriptor| file_at(descriptor) }
        work_and_switch(number)
        files.count { |file| file.pread(100, 0) != "mine" || file.sysseek(0, IO::SEEK_CUR) != 4 }
      end
    end

    def handle_faults(number)
      in_quiet_child(number) do
        require File.join(ENV.fetch("STRESS_NEIGHBOUR"), "neighbour")
        @gem.enter(:record)
        trapper = Thread.new { Array.new(8) { Neighbour.trap_many_faults }.uniq }
        @gem.unit { compute(number, 4000) }.then { Thread.pass } while trapper.alive?
        trapper.value
      end
    end

    def limit_file_size(number)
      in_quiet_child(number) { Process.setrlimit(:FSIZE, number).then { work_and_switch(number) } }
    end

    def fork_masked(number) = Thread.handle_interrupt(Object => :never) { in_child(number) { compute(number) } }

    # Ruby's own caches hold the last one or two.
    def keep_alive(number)
      in_quiet_child(number) do
        @gem.enter(:record)
        rows = ObjectSpace::WeakMap.new
        Thread.new { ROWS.times { present([number].tap { |row| rows[row] = true }) } }.join
        GC.start
        rows.keys.size <= ROWS / 3
      end
    end

    def chain_aliases(number)
      Worker.alias_method(:untraced, :perform)
      Worker.class_eval("def perform(number) = untraced(number) + 1", __FILE__, __LINE__)
      Array.new(3) { @gem.switch.then { Worker.new.perform(number) } }
    ensure
      Worker.alias_method(:perform, :untraced)
      Worker.remove_method(:untraced)
    end

    private

    # The gem may rightly warn of what these do to it.
    def in_quiet_child(number)
      in_child(number) do |own|
        $stderr = File.new(File::NULL, "w")
        yield own
      end
    end

    # As the daemons gem does.
    def close_all_but(own)
      kept = [own, $stderr, $stdin, $stdout, STDERR] # rubocop:disable Style/GlobalStdStream
      ObjectSpace.each_object(IO) { |io| ignoring_errors { io.close unless kept.include?(io) } }
      ((3..256).to_a - kept.map(&:fileno)).each { |descriptor| ignoring_errors { IO.for_fd(descriptor).close } }
    end

    # Or at the next free number.
    def file_at(descriptor)
      Tempfile.create do |file|
        file.syswrite("mine")
        IO.for_fd(file.fcntl(Fcntl::F_DUPFD, descriptor))
      end
    end

    def ignoring_errors
      yield
    rescue SystemCallError, IOError, ArgumentError
      nil
    end

    def work_and_switch(number) = Array.new(4) { @gem.switch.then { share_work(number) } }

    def present(row)
      def row.show = yield
      @gem.unit { row.show { compute(1, 20_000).then { sleep 0.0001 } } }
    end
  end
end
