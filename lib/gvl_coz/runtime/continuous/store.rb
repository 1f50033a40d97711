# frozen_string_literal: true

module GvlCoz
  module Continuous
    # The setting `store`, whichever of its forms it has.
    class Store
      PREFIX = "gvl_coz/"

      def initialize(setting)
        @setting = setting
      end

      def put(path)
        return @setting.call(path) if callable?

        File.open(path, "rb") { |file| service.upload(PREFIX + File.basename(path), file) }
      end

      def callable? = !@setting.is_a?(Symbol) && @setting.respond_to?(:call)

      # A name is looked up late, because an initializer must not load Active Storage's models.
      def service
        return @setting unless @setting.is_a?(Symbol)
        raise Error, "the store #{@setting.inspect} needs Active Storage" unless defined?(::ActiveStorage::Blob)

        ::ActiveStorage::Blob.services.fetch(@setting)
      end
    end
  end
end
