# frozen_string_literal: true

# `rake stress:forks`. Counts the children that hang inside Ruby 3.4's fork, with and without the gem, and says whose
# thread held the lock that each one waits for. Linux with glibc only.
require "io/wait"
require "tmpdir"
require_relative "background"

module Stress
  class ForkControl
    SETUPS = { "without" => "the stress run's threads, without the gem",
               "switching" => "the same threads, switching modes",
               "switching awake" => "switching modes, where only the gem's threads call sleep",
               "experiment awake" => "in experiment mode, where only the gem's threads call sleep" }.freeze
    PATIENCE = 0.5
    OWNER_IN_MUTEX = 8

    # Under the gem's own wrapper, since the hang comes before any of that runs in the child.
    module EndAtOnce
      def _fork = super.tap { |pid| Process.kill(:KILL, Process.pid) if pid.zero? }
    end

    # A wait that does not go through Ruby's timed sleep, which holds the lock as it begins and ends.
    module Awake
      SILENT = IO.pipe.freeze

      def sleep(seconds) = SILENT.first.wait_readable(seconds)
    end

    def start(setup, folder)
      Process.singleton_class.prepend(EndAtOnce)
      return Background.start(NoGem.new) if setup == "without"

      require_relative "switcher"
      switcher = Switcher.new(1, folder)
      [Background.singleton_class, Switcher, NoGem].each { _1.prepend(Awake) } if setup.end_with?("awake")
      return Background.start(switcher) if setup.start_with?("switching")

      GvlCoz.mode = :experiment
      Background.start(NoGem.new)
    end

    # Returns the number of forks, and how many hung on each thread's lock.
    def run_for(seconds)
      deadline = now + seconds
      holders = []
      holders << fork_once while now < deadline
      [holders.size, holders.compact.tally]
    end

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    def fork_once
      IO.pipe do |reader, writer|
        GvlCoz.progress(:fork) if defined?(Switcher)
        pid = fork { nil }
        writer.close
        holder = holder_for(pid) until holder || reader.wait_readable(PATIENCE)
        Process.kill(:KILL, pid)
        Process.wait(pid)
        holder
      end
    end

    # Nil for a child that is only slow. One that hangs is in a system call whose first argument is the mutex.
    def holder_for(pid)
      return unless File.read("/proc/#{pid}/wchan").include?("futex")

      mutex = Integer(File.read("/proc/#{pid}/syscall").split[1])
      owner = File.open("/proc/#{pid}/mem") { _1.pread(4, mutex + OWNER_IN_MUTEX).unpack1("i") }
      return "a thread that was just taking or leaving it" if owner.zero?

      Thread.list.find { _1.native_thread_id == owner }&.name || "a thread that has ended since"
    end
  end
end

seconds = Float(ENV.fetch("SECONDS", 500))
if (setup = ARGV.first)
  folder = ARGV.last
  forks, holders = Stress::ForkControl.new.tap { _1.start(setup, folder) }.run_for(seconds)
  puts "#{Stress::ForkControl::SETUPS.fetch(setup)}: #{holders.values.sum} of #{forks} forks hung #{holders}"
else
  # All at once, so that they share the machine's load.
  command = [RbConfig.ruby, "-I#{File.expand_path("../../lib", __dir__)}", __FILE__]
  Stress::ForkControl::SETUPS.keys.map do |name|
    Thread.new { Dir.mktmpdir("stress") { |output| system(*command, name, output, exception: true) } }
  end.each(&:join)
end
