# frozen_string_literal: true

require_relative "../support/method_swap"

module GvlCoz
  # Stands in for one definition of one method, and marks each call. The program may copy it, as an alias chain
  # does, so it must go on calling the original for ever, whatever has become of the method's name.
  class MethodWrapper
    # What `def` accepts.
    PLAIN_NAME = %r{\A(?:[[:alpha:]_][[:word:]]*[?!=]?|\[\]=?|[-+!~]@|[-+*/%&|^<>=!~]{1,3})\z}

    # A proxy may lack this method, or pass it on.
    IS_A = Kernel.instance_method(:is_a?)

    # The receivers that count, the point's name, and :progress or :latency.
    Mark = Struct.new(:receivers, :point, :kind)

    attr_accessor :marks
    attr_reader :original

    # Nil where no method can stand in.
    def self.for(owner, name)
      original = MethodSwap.own_method(owner, name)
      return if owner.frozen? || (!original && !name.match?(PLAIN_NAME))

      new(owner, name, original)
    end

    def initialize(owner, name, original)
      @owner = owner
      @original = original
      @marks = []
      hidden = original && hidden_name
      @swap = MethodSwap.new(owner, name, replacement(name, hidden), hidden:)
      @swap.install
    end

    def installed? = @swap.installed?

    def remove
      @marks = []
      @swap.remove
    end

    # False in a copy of the class, made with `dup`.
    def binds?(receiver) = !@owner.is_a?(Class) || IS_A.bind_call(receiver, @owner)

    def around(receiver, marks = @marks, index = 0, &call)
      mark = marks[index] or return yield
      return around(receiver, marks, index + 1, &call) unless IS_A.bind_call(receiver, mark.receivers)
      return GvlCoz.latency(mark.point) { around(receiver, marks, index + 1, &call) } if mark.kind == :latency

      value = around(receiver, marks, index + 1, &call)
      GvlCoz.progress(mark.point)
      value
    end

    private

    # One for each definition: pointing an old name at a new chain could make that call itself.
    def hidden_name
      names = (1..).lazy.map { |number| :"gvl_coz_point_#{@owner.__id__}_#{number}" }
      names.find { |name| [nil.hash, original.hash].include?(MethodSwap.own_method(@owner, name).hash) }
    end

    # Written out, since a method made from a block cannot be called in another Ractor.
    def replacement(name, hidden)
      title = name.match?(PLAIN_NAME) ? name : :call
      list = parameters(MethodSwap.beneath_prepended(@owner, name)).join(", ")
      holder = Module.new
      holder.const_set(:WRAPPER, self)
      holder.module_eval(source(title, list, hidden), __FILE__, __LINE__)
      holder.send(:ruby2_keywords, title) if list.start_with?("*")
      holder.instance_method(title)
    end

    # Unlike the hidden name, `bind_call` keeps `__callee__`, and works where `module_function` has copied ours.
    def source(title, list, hidden)
      plain = "#{hidden || "super"}(#{list})"
      bound = hidden ? "WRAPPER.binds?(self) ? WRAPPER.original.bind_call(self, #{list}) : #{plain}" : plain
      "def #{title}(#{list}) ::Ractor.current == ::Ractor.main ? WRAPPER.around(self) { #{bound} } : #{plain} end"
    end

    # Some callers go by a method's arity.
    def parameters(method)
      fixed = method&.parameters&.all? { |kind, _name| %i[req block].include?(kind) }
      [*(fixed ? Array.new(method.arity) { |index| "argument#{index}" } : "*arguments"), "&block"]
    end
  end
  private_constant :MethodWrapper
end
