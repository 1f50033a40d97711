# frozen_string_literal: true

require_relative "subjects"

module RailsBench
  # The instructions that a server runs for a request or job, by callgrind. A busy machine hardly changes them. They
  # leave out the kernel, YJIT's compiler, and the GC, which is off. KEEP=1 keeps the dumps, for callgrind_annotate.
  class Instructions
    OPTIONS = %w[--tool=callgrind --trace-children=yes --instr-atstart=no --toggle-collect=yjit::core::*_stub_hit
                 --toggle-collect=rb_yjit_iseq_gen_entry_point --collect-atstart=yes].freeze

    def self.print(name, rows)
      off = rows.fetch("off")
      Bench.table([name, "instructions for a unit", "added", "added, %", "objects added"], rows.map do |tool, row|
        added = row[:instructions] - off[:instructions]
        [tool, row[:instructions], added, (added * 100.0 / off[:instructions]).round(2),
         (row[:objects] - off[:objects]).round(1)]
      end)
    end

    def initialize(services, name, kind)
      @name = name
      @dumps = File.join(services.folder, "callgrind-#{name}")
      valgrind = [Shop::Services.program("valgrind"), *OPTIONS, "--callgrind-out-file=#{@dumps}"]
      @server = kind.new(services, under: valgrind)
      @units = @server.plan.short * 2
    end

    def run
      tools = ["off", *ENV.fetch("TOOLS", "measure,gvl_metrics_middleware").split(",")] & ["off", *@server.tools]
      (tools * 2).each { |tool| @server.ask("use #{tool}") && @server.work(@units * 2) }
      @server.ask("no_gc")
      @server.work(@units * 5) # This fills the free slots, so that the heap grows alike for every tool.
      tools.to_h { |tool| [tool, count(tool)] }
    ensure
      @server.daemon.stop(:KILL)
    end

    private

    def count(tool)
      @server.ask("use #{tool}")
      @server.work(@units)
      control("--instr=on")
      before = @server.work(@units / 4)
      control("--zero")
      used = @server.work(@units) - before
      control("--dump")
      control("--instr=off")
      { instructions: dumped(tool) / @units, objects: used.objects.fdiv(@units) }
    end

    def control(option)
      system("callgrind_control", option, @server.daemon.pid.to_s, %i[out err] => File::NULL, exception: true)
    end

    def dumped(tool)
      path = Dir["#{@dumps}.*"].max_by { |dump| dump[/\d+\z/].to_i }
      FileUtils.cp(path, File.join(Bench::OUTPUT, "callgrind.#{@name}.#{tool}")) if ENV["KEEP"]
      Integer(File.read(path)[/^totals: (\d+)/, 1])
    end
  end
end
