# frozen_string_literal: true

module GvlCoz
  # Looks up the program's classes by name.
  module Constants
    # Never sets off an autoload: the program may not be ready for it.
    def self.loaded(path)
      path.delete_prefix("::").split("::").reduce(Object) do |scope, name|
        return nil unless scope.const_defined?(name, false) && !scope.autoload?(name)

        scope.const_get(name, false).tap { |found| return nil unless found.is_a?(Module) }
      end
    end
  end
  private_constant :Constants
end
