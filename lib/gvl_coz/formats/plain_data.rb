# frozen_string_literal: true

module GvlCoz
  # How our own processes pass each other Arrays, Hashes, Strings and numbers. The json gem could clash with the
  # program's Gemfile. Loading trusts its bytes, so they come only from the environment or from a private folder.
  module PlainData
    def self.dump(value) = Marshal.dump(value)
    def self.load(source) = Marshal.load(source) # rubocop:disable Security/MarshalLoad -- see above
  end
  private_constant :PlainData
end
