# frozen_string_literal: true

require_relative "background_thread"
require_relative "guard"
require_relative "method_swap"

module GvlCoz
  # Runs blocks however the process ends. `exit!`, `exec` and the parent's part of `Process.daemon` run no at_exit
  # handler, so they are wrapped, but not until a block is asked for.
  module Endings
    # Seconds for which such an end may be held up, whatever the disk or the program's other threads are doing.
    PATIENCE = 2.0

    # What takes the place of Ruby's own methods.
    module Wrappers
      # An exception from a signal or another thread must not turn it into an ordinary exit.
      def exit!(*arguments)
        Endings.prepare(for_good: true)
      ensure
        Endings.attempt { gvl_coz_exit!(*arguments) }
      end

      def exec(*arguments)
        Endings.attempt do
          Endings.prepare(for_good: false)
          gvl_coz_exec(*arguments)
        end
      end

      def daemon(*arguments)
        Endings.attempt do
          Endings.prepare(for_good: false)
          gvl_coz_daemon(*arguments)
        end
      end
    end

    @blocks = []
    @resumptions = []

    class << self
      # The block is given the seconds that it may take, and false if the program goes on in another form.
      def before_abrupt_end(&block)
        wrap if @blocks.empty?
        @blocks << block
      end

      # For when the process goes on after all, as it does when `exec` fails.
      def if_called_off(&block) = @resumptions << block

      def prepare(for_good:)
        return unless Ractor.current == Ractor.main

        deadline = Clock.now + PATIENCE
        BackgroundThread.hurry do
          @blocks.each { |block| Guard.attempt("ending") { block.call([deadline - Clock.now, 0.0].max, for_good) } }
        end
      end

      def attempt
        yield
      rescue Exception # rubocop:disable Lint/RescueException -- a signal can call it off too
        @resumptions.each { |block| Guard.attempt("going on", &block) } if Ractor.current == Ractor.main
        raise
      end

      private

      def wrap
        [Kernel, Kernel.singleton_class, Process.singleton_class].product(%i[exit! exec daemon]).each do |owner, name|
          MethodSwap.new(owner, name, Wrappers.instance_method(name)).install if MethodSwap.own_method(owner, name)
        end
      end
    end
  end
  private_constant :Endings
end
