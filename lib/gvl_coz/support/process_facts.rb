# frozen_string_literal: true

require_relative "cpu_quota"
require_relative "private_file"

module GvlCoz
  # What a file's header says about the process that wrote it.
  module ProcessFacts
    # Seconds. A quota can be changed while the process runs, but the parts of one recording need not each look for it.
    QUOTA_LIFE = 1.0

    # Of its memory. A program that was only just installed shares a few written pages with any other that runs it.
    FORKED = 0.1

    def self.header(file, release)
      { format: file.format, version: file.version, gem: VERSION, ruby: RUBY_VERSION, yjit: yjit?, timeslice:,
        host: Native.hostname, pid: Process.pid, monotonic: Clock.now, wall: Time.now.to_f, quota: quota&.cores,
        **(release ? { release: } : {}) }
    end

    # Of a few tries, the pair of readings that were closest together. `clock` names the monotonic one.
    def self.clocks
      tries = Array.new(3) do
        [Clock.nanoseconds, Process.clock_gettime(Process::CLOCK_REALTIME, :nanosecond), Clock.nanoseconds]
      end
      before, wall, after = tries.min_by { |first, _wall, last| last.to_i - first.to_i }
      { monotonic_ns: (before.to_i + after.to_i) / 2, wall_ns: wall, clock: clock_name }
    end

    # How many it can keep busy at once, for however little of the time.
    def self.cores = quota&.cores&.ceil || Native.cores

    # Nil unless it allows less than the cores that the process can be scheduled on.
    def self.quota
      unless @quota_until&.>(Clock.now)
        mounts = @mounts ||= CpuQuota.mounts(read("/proc/self/mountinfo"))
        @quota = CpuQuota.find(mounts) { |path| read(path) }
        @quota_until = Clock.now + QUOTA_LIFE
      end
      @quota&.then { |found| found if found.cores < Native.cores }
    end

    def self.resident_bytes(process = "self") = bytes(read("/proc/#{process}/status"), "VmRSS")

    # The bytes that it still shares since it was forked, and all of its parent's. Nil unless it shares written pages.
    # The kernel walks the page tables for this, which takes some milliseconds.
    def self.forked_memory
      pages = read("/proc/self/smaps_rollup")
      written = bytes(pages, "Shared_Dirty").to_i
      return unless written > bytes(pages, "Rss").to_i * FORKED

      { shared: written + bytes(pages, "Shared_Clean").to_i, parent: resident_bytes(Process.ppid) }
    end

    def self.bytes(text, field) = text.to_s[/^#{field}:\s*(\d+)/, 1]&.then { |size| size.to_i * 1024 }

    def self.clock_name
      boot = read("/proc/sys/kernel/random/boot_id") or return
      [boot, *read("/proc/self/timens_offsets")&.[](/monotonic.*/)].join(" ").split.join(" ")
    end

    def self.read(path)
      PrivateFile.read(path)
    rescue SystemCallError
      nil
    end

    # Before Ruby 4.0, a frame in compiled code has no line. Since, it has the line of its last call, which the sampler
    # must not trust. That goes for ZJIT too. Call it again from time to time: Rails turns YJIT on late.
    def self.follow_yjit = Native.distrust_top_line(RUBY_VERSION.to_i >= 4 && (yjit? || zjit?))

    def self.program = File.basename(Text.valid($PROGRAM_NAME.to_s)[/\A\S*/].to_s)

    # Both can be part of a file's name.
    def self.host = Text.valid(Native.hostname.to_s).gsub(/[^\w.-]/, "_")
    def self.unique_name = "#{Time.now.utc.strftime("%Y%m%d-%H%M%S.%L")}-#{host}-#{Process.pid}"

    def self.yjit? = defined?(RubyVM::YJIT) ? RubyVM::YJIT.enabled? : false
    def self.zjit? = RubyVM.const_defined?(:ZJIT, false) && RubyVM.const_get(:ZJIT).enabled?

    def self.timeslice
      milliseconds = Platform.at_least?(3, 4) ? ENV.fetch("RUBY_THREAD_TIMESLICE", "").to_i : 0
      milliseconds.positive? ? [milliseconds, 10].max / 1000.0 : 0.1
    end
    private_class_method :bytes, :clock_name, :yjit?, :zjit?, :timeslice
  end
  private_constant :ProcessFacts
end
