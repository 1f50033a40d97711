# frozen_string_literal: true

require "json"
require_relative "continuous/keeper"
require_relative "modes"
require_relative "../formats/control_folder"
require_relative "../formats/json_line"
require_relative "../support/endings"
require_relative "../support/files"
require_relative "../support/forks"
require_relative "../support/guard"
require_relative "../support/private_file"

module GvlCoz
  # Takes orders from `gvl_coz ctl`. Its thread sleeps on the pipe, and costs nothing until an order comes.
  class ControlListener
    NAME = "gvl_coz control"
    SETTINGS = %w[duration max_delay targets speedups].freeze
    HOLDS_TOLD = 3

    # In /proc/PID/stat, counted from after the name. A container gives out the same pids at each start.
    STARTED_FIELD = 19

    def self.start(config)
      listener = new(config)
      listener.join_the_others
      listener.listen
      Forks.in_child { Guard.attempt("listening for gvl_coz ctl") { listener.listen } }
      Endings.if_called_off { listener.listen }
      Endings.before_abrupt_end { listener.leave }
      at_exit { listener.leave }
    end

    def initialize(config)
      @config = config
      @folder = ControlFolder.new(config.output)
      Files.make_private_folder(@folder.path)
    end

    # A worker that starts late does what the rest were told, as does a server that has restarted in place.
    # An app that starts afresh does not.
    def join_the_others
      alone = @folder.broadcast("").empty?
      return unless File.file?(@folder.standing_order)

      text = Text.utf8(PrivateFile.read(@folder.standing_order))
      alone && !text.include?(JSON.generate(server)) ? Files.remove(@folder.standing_order) : obey(JSON.parse(text))
    end

    # The pipe appears under its name only once it is open, or it could be taken for a dead process's.
    def listen
      @thread&.kill
      @pipe&.close
      path = @folder.pipe(Process.pid)
      Files.remove("#{path}.new")
      File.mkfifo("#{path}.new", 0o600)
      pipe = @pipe = PrivateFile.new("#{path}.new", File::RDWR)
      File.rename("#{path}.new", path)
      @thread = BackgroundThread.killable(NAME) { serve(pipe) }
    end

    def leave = Files.remove(@folder.pipe(Process.pid))

    private

    def serve(pipe)
      rest = ""
      until (bytes = pipe.read_urgently(ControlFolder::MOST_BYTES)).empty?
        *lines, last = (rest + bytes).split("\n", -1)
        rest = last.to_s.byteslice(0, ControlFolder::MOST_BYTES).to_s
        BackgroundThread.hurry { lines.each { |line| answer_line(line) } }
      end
    rescue SystemCallError => e
      leave
      Guard.say("no longer listening for gvl_coz ctl: #{Files.cause(e)}")
    end

    def answer_line(line) = Guard.attempt("answering gvl_coz ctl") { answer(JSON.parse(Text.utf8(line))) }

    def answer(message)
      error = attempt(message) if message["mode"]
      reply = @folder.reply(Process.pid, Integer(message.fetch("id")))
      Files.write_whole(reply, JsonLine.generate(JsonLine.plain(status.merge(error:))))
    end

    # Returns what went wrong, or nil.
    def attempt(message)
      obey(message)
      Files.write_whole(@folder.standing_order, JSON.generate(message.merge("server" => server)))
      nil
    rescue Error, ArgumentError, TypeError, SystemCallError => e
      e.message
    end

    def obey(message)
      changes = message.slice(*SETTINGS).transform_keys(&:to_sym)
      began = [Float(message.fetch("began")), Clock.now].min
      name = File.basename(message.fetch("name"))
      Modes.enter(Config.mode(message["mode"]), @config, name:, began:, **changes)
    end

    # What `exec` leaves the same: the pid of this process or of its Puma master, and when that started.
    def server
      pid = $PROGRAM_NAME.to_s.b[/cluster worker \d+: (\d+)/, 1] || Process.pid
      "#{pid} since #{PrivateFile.read("/proc/#{pid}/stat").rpartition(")").last.split[STARTED_FIELD]}"
    rescue SystemCallError
      "#{pid} since an unknown time"
    end

    def program = Text.valid($PROGRAM_NAME.to_s).sub(%r{\A\S*/}, "")[0, 60]

    def status
      snapshot = ModeState.origin&.snapshot(finished: 0)
      order = ModeState.order
      { pid: Process.pid, program:, mode: ModeState.current, seconds_left: order&.seconds_left,
        output: ModeState.path, held: snapshot&.totals&.held, waited: snapshot&.totals&.waited,
        long_holds: (snapshot&.long_holds || []).first(HOLDS_TOLD).map(&:to_s),
        store_trouble: Continuous::Keeper.trouble }
    end
  end
  private_constant :ControlListener
end
