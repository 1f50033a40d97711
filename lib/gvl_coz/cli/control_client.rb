# frozen_string_literal: true

require "json"
require_relative "../formats/control_folder"
require_relative "../support/files"
require_relative "../support/process_facts"

module GvlCoz
  module CLI
    # Sends one order to every process of an app, and gathers their answers.
    class ControlClient
      # Seconds to wait for answers, which is long enough for a busy process to close its file; and between looks.
      PATIENCE = 15.0
      POLL = 0.02

      def initialize(output)
        @output = output
        @folder = ControlFolder.new(output)
        @id = Random.new.rand(1 << 48)
      end

      # Each process's status. `mode` is nil only to ask.
      def call(mode, settings = {})
        order = { id: @id, mode:, name: ProcessFacts.unique_name, began: Clock.now, **settings }
        line = "#{JSON.generate(order)}\n"
        raise Error, "that is too many targets to send: name fewer" if line.bytesize >= ControlFolder::MOST_BYTES

        pids = @folder.broadcast(line)
        raise Errno::ENOENT if pids.empty?

        deadline = Clock.now + PATIENCE
        pids.filter_map { |pid| await(pid, deadline) }
      rescue Errno::ENOENT, Errno::ENOTDIR
        raise Error, "no app on this host is listening in #{@output}. Set config.gvl_coz.control = true, and run " \
                     "this in the app's folder or give --dir"
      rescue SystemCallError => e
        raise Error, "cannot reach #{@folder.path}: #{Files.cause(e)}. Run this as the app's user"
      end

      private

      # Nil for one that has ended meanwhile.
      def await(pid, deadline)
        reply = @folder.reply(pid, @id)
        until File.file?(reply)
          return unless File.exist?(@folder.pipe(pid))
          return { "pid" => pid, "error" => "no answer within #{PATIENCE.round} s" } if Clock.now > deadline

          sleep POLL
        end
        JSON.parse(File.read(reply, encoding: Encoding::UTF_8)).tap { Files.remove(reply) }
      end
    end
  end
end
