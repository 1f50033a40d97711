# frozen_string_literal: true

module GvlCoz
  # Puts a method of ours in the place of one of a class's own, and takes it out again. Unlike a prepended
  # module, it leaves the class as it was, and does not break an alias chain that the program adds later.
  class MethodSwap
    # At this priority a timeslice is eight times the usual, so there is most of one left.
    TOP_PRIORITY = 3

    class << self
      # Keeps the GVL while the block runs. If another thread redefined a method between our look at it and our
      # change to it, its definition would be lost.
      def undisturbed(&)
        priority = Thread.current.priority
        Thread.current.priority = TOP_PRIORITY
        Native.unhurried(&)
      ensure
        Thread.current.priority = priority if priority
      end

      # The owner's own, beneath any module that is prepended. Nil if it only inherits one.
      def own_method(owner, name)
        method = beneath_prepended(owner, name) if visibility(owner, name)
        method if method && !inherited?(method, owner)
      end

      # Nil unless the owner itself lists the name. `method_defined?` would stop at a prepended module.
      def visibility(owner, name)
        %i[public protected private].find { |kind| owner.send(:"#{kind}_instance_methods", false).include?(name) }
      end

      def beneath_prepended(owner, name)
        prepended = owner.ancestors.take_while { |ancestor| !ancestor.equal?(owner) }
        method = owner.instance_method(name) #: UnboundMethod?
        method = method.super_method while method && prepended.include?(method.owner)
        method
      rescue NameError
        nil
      end

      private

      # `private :name` in a subclass lists the name there, though the body is still the parent's.
      def inherited?(method, owner)
        parents = owner.ancestors.drop_while { |ancestor| !ancestor.equal?(owner) }.drop(1)
        parent = parents.find { |ancestor| visibility(ancestor, method.name) } or return false
        beneath_prepended(parent, method.name).hash == method.hash && method.super_method.hash != method.hash
      end
    end

    # `replacement` calls the original by the name `hidden`. With none, it stands before an inherited method,
    # and calls `super`.
    def initialize(owner, name, replacement, hidden: :"gvl_coz_#{replacement.name}")
      @owner = owner
      @name = name
      @replacement = replacement
      @hidden = hidden
      raise NameError, "#{owner} does not define #{name} itself" if hidden && !current
    end

    # Does nothing if the program has put its own method over ours, since that may still call ours.
    def install
      return if @owner.frozen? || installed?

      keep_original unless @copied
      return unless current == @original

      define(@name, @replacement, visibility)
      @installed = current
    end

    def installed? = !@installed.nil? && current == @installed

    # Whatever the program has put there meanwhile stays. So does the hidden name, which a copy of ours needs.
    def remove
      return unless @installed

      @copied ||= !installed? || aliased?
      return if @owner.frozen? || !installed?

      @installed = nil
      original = @original
      original ? define(@name, original, visibility) : uncover
    end

    private

    def current = MethodSwap.own_method(@owner, @name)
    def visibility = MethodSwap.visibility(@owner, @name) || inherited_visibility

    def inherited_visibility
      @owner.ancestors.lazy.filter_map { |ancestor| MethodSwap.visibility(ancestor, @name) }.first || :public
    end

    def keep_original
      @copied = !@installed.nil?
      hidden = @hidden
      original = current
      return if @copied || !hidden || !original || original == @original

      @original = original
      define(hidden, original, :private)
    end

    def aliased?
      names = @owner.instance_methods(false) + @owner.private_instance_methods(false) - [@name]
      names.any? { |name| MethodSwap.beneath_prepended(@owner, name).hash == @installed.hash }
    end

    def uncover
      shown = visibility
      @owner.remove_method(@name)
      @owner.send(shown, @name) unless shown == inherited_visibility
    end

    # The visibility comes first, so that no `method_added` hook takes ours for a public method.
    # Defining a method as itself spares the warning that it was redefined.
    def define(name, method, visibility)
      bodies = [(MethodSwap.own_method(@owner, name) if $VERBOSE), method].compact
      @owner.module_exec do
        # @type self: Module
        send(visibility)
        bodies.each { |body| define_method(name, body) }
      end
    end
  end
  private_constant :MethodSwap
end
