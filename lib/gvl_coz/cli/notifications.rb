# frozen_string_literal: true

require_relative "../support/files"

module GvlCoz
  module CLI
    # Passes on what the command tells systemd, such as that it is ready. By default systemd listens only to the
    # process that it started, and that is this one.
    module Notifications
      VARIABLE = "NOTIFY_SOCKET"

      # Seconds to wait, at the end, for a listener that takes no more.
      PATIENCE = 1.0

      class << self
        # Yields what to add to the command's environment.
        def relay
          target = ENV.fetch(VARIABLE, "")
          inbox = listen if target.start_with?("/", "@")
          return yield({}) unless inbox

          folder = File.dirname(path = inbox.local_address.unix_path)
          thread = Thread.new { pass_on(inbox, target.sub(/\A@/, "\0")) }
          yield({ VARIABLE => path })
        ensure
          finish(inbox, thread) if inbox && thread
          Files.remove(folder) if folder
        end

        private

        # Nil if there is nowhere with a path that is short enough. The command then speaks for itself.
        def listen
          require "socket"
          folder = Files.make_private_folder(File.expand_path(Files.fresh_path))
          Addrinfo.unix(File.join(folder, "notify"), :DGRAM).bind
        rescue FileError, SystemCallError, ArgumentError
          Files.remove(folder) if folder
          nil
        end

        # Until an empty message. One may have descriptors with it, for systemd to keep.
        def pass_on(inbox, target)
          loop do
            message, _sender, _flags, *controls = inbox.recvmsg(scm_rights: true)
            break if message.to_s.empty?

            send_to(target, message, controls)
          end
        end

        def send_to(target, message, controls)
          arguments = [0, nil, *controls] #: Array[untyped]
          Addrinfo.unix(target, :DGRAM).connect { |socket| socket.sendmsg(message, *arguments) }
        rescue SystemCallError, ArgumentError
          nil # Nobody is listening, and the command would have been no better off.
        ensure
          controls.each { |control| control.unix_rights&.each(&:close) }
        end

        # The command's last words go out first.
        def finish(inbox, thread)
          send_to(inbox.local_address.unix_path, "", [])
          thread.kill unless thread.join(PATIENCE)
          thread.join
          inbox.close
        end
      end
    end
  end
end
