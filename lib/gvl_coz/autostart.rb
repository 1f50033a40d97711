# frozen_string_literal: true

# `gvl_coz run` and `record` have Ruby load this file before the program. It must load no other gem,
# because Bundler has not chosen their versions yet.
require_relative "../gvl_coz"

if GvlCoz.supported?
  require_relative "integrations/auto_attach"
  GvlCoz.const_get(:Integrations)::AutoAttach.begin
else
  warn "gvl_coz: not profiling #{$PROGRAM_NAME}: #{GvlCoz.const_get(:Extension)::PROBLEM}"
end
