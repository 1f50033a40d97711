# frozen_string_literal: true

module GvlCoz
  # The tightest limit on CPU time among this process's cgroup and those above it, in either version of cgroups.
  class CpuQuota
    # In /proc/self/mountinfo: the part of a hierarchy that is mounted, where, its version, and its controllers.
    MOUNT = /^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$/

    attr_reader :cores

    def self.mounts(mountinfo)
      mountinfo.to_s.b.scan(MOUNT).map do |fields|
        Array(fields).map { |field| field.to_s.gsub(/\\[0-7]{3}/) { |escape| escape.delete("\\").oct.chr } }
      end
    end

    # The block reads a file, or returns nil.
    def self.find(mounts, &read)
      folders(mounts, yield("/proc/self/cgroup")).filter_map { |folder| in_folder(folder, &read) }.min_by(&:cores)
    end

    # A system may have both versions, but only one of them has the CPU controller.
    def self.folders(mounts, membership)
      groups = membership.to_s.b.scan(/^\d+:([^:]*):(.*)$/) #: untyped
      old = groups.find { |controllers, _path| cpu?(controllers) }
      _, path = old || groups.assoc("")
      return [] unless path

      mounts.select { |_root, _place, version, controllers| old ? cpu?(controllers) : version == "cgroup2" }
            .flat_map { |root, place| lineage(path, root, place) }
    end

    def self.cpu?(controllers) = controllers.split(",").include?("cpu")

    # A container sees only its own part of the hierarchy, and so nothing of the limits above that.
    def self.lineage(path, root, place)
      names = path.split("/").drop(1)
      hidden = root.split("/").drop(1)
      return [] if names.first(hidden.size) != hidden || names.include?("..")

      (hidden.size..names.size).map { |depth| File.join(place, *names.first(depth).drop(hidden.size)) }
    end

    def self.in_folder(folder)
      quota, period = yield("#{folder}/cpu.max")&.split || [yield("#{folder}/cpu.cfs_quota_us")]
      return unless quota.to_i.positive?

      period ||= yield("#{folder}/cpu.cfs_period_us")
      new(folder, quota.to_i.fdiv(period.to_i)) if period.to_i.positive?
    end
    private_class_method :folders, :cpu?, :lineage, :in_folder

    def initialize(folder, cores)
      @folder = folder
      @cores = cores
    end

    # The seconds so far for which the limit has stopped the group, and the CPU time that the group has used.
    # Version 1 tells the second only where its two controllers are mounted together.
    def counters
      counts = yield("#{@folder}/cpu.stat").to_s.lines.to_h { |line| [line[/\w+/], line[/\d+$/].to_f] }
      if counts.key?("usage_usec")
        { throttled: counts["throttled_usec"].to_f / 1e6, group: counts["usage_usec"].to_f / 1e6 }
      else
        { throttled: counts["throttled_time"].to_f / 1e9, group: yield("#{@folder}/cpuacct.usage").to_f / 1e9 }
      end
    end
  end
  private_constant :CpuQuota
end
