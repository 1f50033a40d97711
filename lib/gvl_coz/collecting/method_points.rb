# frozen_string_literal: true

require_relative "../support/constants"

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
        owner = Constants.loaded(owner_name)
        owner = owner.singleton_class if owner && separator == "."
        defined = owner && (owner.method_defined?(method) || owner.private_method_defined?(method))
        wrap(owner, method, name, mark) if defined
      end
    end

    private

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
