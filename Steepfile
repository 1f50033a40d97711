# frozen_string_literal: true

target :lib do
  signature "sig", "sig_private"
  check "lib"
  library "did_you_mean", "digest", "fileutils", "json", "optparse", "socket", "time", "zlib"

  configure_code_diagnostics do |severities|
    severities.merge!(Steep::Diagnostic::Ruby.default)
    # An empty literal takes its type from where it ends up, which the signatures check.
    severities[Steep::Diagnostic::Ruby::UnannotatedEmptyCollection] = nil
  end
end
