# frozen_string_literal: true

module GvlCoz
  # Makes methods into points, for a program with no marks. Each is wrapped once it exists.
  class MethodPoints
    def initialize(progress:, latency:)
      @waiting = progress.to_h { |name| [name, :progress] }.merge(latency.to_h { |name| [name, :latency] })
    end

    def warnings
      @waiting.keys.map do |name|
        ["point_not_found", "#{name} was never defined, so it could not be a point. Check its spelling."]
      end
    end

    def install
      @waiting.delete_if do |name, mark|
        owner_name, separator, method = name.rpartition(/[#.]/)
        owner = find(owner_name)
        owner = owner.singleton_class if owner && separator == "."
        defined = owner && (owner.method_defined?(method) || owner.private_method_defined?(method))
        wrap(owner, method, name, mark) if defined
      end
    end

    private

    # Never sets off an autoload: the program may not be ready for it.
    def find(path)
      path.delete_prefix("::").split("::").reduce(Object) do |scope, name|
        return nil unless scope.const_defined?(name, false) && !scope.autoload?(name)

        scope.const_get(name, false).tap { |found| return nil unless found.is_a?(Module) }
      end
    end

    def wrap(owner, method, point, mark)
      wrapper = Module.new
      wrapper.define_method(method) do |*arguments, &block|
        next GvlCoz.latency(point) { super(*arguments, &block) } if mark == :latency

        value = super(*arguments, &block)
        GvlCoz.progress(point)
        value
      end
      wrapper.send(:ruby2_keywords, method)
      wrapper.send(:private, method) if owner.private_method_defined?(method)
      wrapper.send(:protected, method) if owner.protected_method_defined?(method)
      owner.prepend(wrapper)
    end
  end
  private_constant :MethodPoints
end
