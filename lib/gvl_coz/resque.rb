# frozen_string_literal: true

require "resque"
require_relative "../gvl_coz"
require_relative "integrations/resque_hooks"

GvlCoz.const_get(:Integrations)::ResqueHooks.install
