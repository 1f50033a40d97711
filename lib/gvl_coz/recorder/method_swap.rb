# frozen_string_literal: true

module GvlCoz
  module Recorder
    # Puts a method of ours in the place of one of a class's own, and takes it out again. Unlike a prepended
    # module, it leaves the class as it was, and does not break an alias chain that the program adds later.
    class MethodSwap
      # `replacement` calls the original by the name "gvl_coz_" and its own.
      def initialize(owner, name, replacement)
        @owner = owner
        @name = name
        @replacement = replacement
        @original = current
        keep_original
      end

      # Whatever the program has put there meanwhile stays.
      def install
        return unless current == @original

        replace(@replacement)
        @installed = current
      end

      def remove
        replace(@original) if current == @installed
      end

      private

      # Beneath any module that is prepended.
      def current
        method = @owner.instance_method(@name)
        method = method.super_method while method && method.owner != @owner
        method
      end

      def keep_original
        original = @original or raise NameError, "#{@owner} does not define #{@name} itself"
        hidden = :"gvl_coz_#{@replacement.name}"
        return if @owner.private_method_defined?(hidden, false)

        @owner.define_method(hidden, original)
        @owner.send(:private, hidden)
      end

      # Defining a method as itself first spares the warning that it was redefined.
      def replace(method)
        return if @owner.frozen?

        [current, method].each { |body| @owner.define_method(@name, body) }
      end
    end
  end
end
