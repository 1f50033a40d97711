# frozen_string_literal: true

module GvlCoz
  # What a file's path says about the gem or engine that it is in. The file itself may be on another machine.
  class GemFile
    # The last such folder, since RVM keeps all of a Ruby's gems in one that looks the same.
    INSTALLED = %r{\A(?<home>.*/gems/)(?<folder>[^/]+-[\d.a-f][^/]*)/}mn
    VERSION_OR_COMMIT = /-(?:\d+\..*|\h+)\z/n

    # A checkout may hold several engines, each in a folder of its own.
    ENGINE_PART = %r{\A(?<engine>(?!(?:lib|test|spec)/)[^/]+/)??(?<part>app/[^/]+)/}n

    # For an engine that the Gemfile gives by its path. A folder called "app" is too common to go by alone.
    LOCAL_PART = %r{\A(?<engine>.*/)(?<part>app/(?:models|views|(?:controll|help|mail)ers|jobs|services|components))/}mn

    RAILS = %w[rails railties actioncable actionmailbox actionmailer actionpack actiontext actionview activejob
               activemodel activerecord activestorage activesupport].freeze

    # These are engines too, but an app only runs on them.
    PLUMBING = %w[good_job importmap-rails propshaft sentry-rails solid_cable solid_cache solid_queue sprockets-rails
                  stimulus-rails turbo-rails view_component].freeze

    def initialize(path)
      @path = path
      @installed = INSTALLED.match(path.b)
    end

    # The installed gem's, or nil for any other file.
    def folder = @installed&.then { |found| @path.byteslice(0, found.end(0).to_i) }

    # From the gem's folder on, as in "rack-3.1.0/lib/rack.rb".
    def short_path = @installed&.then { |found| @path.byteslice(found[:home].to_s.bytesize..) }

    def rails? = RAILS.include?(name)
    def engine_app? = !part.empty?

    # Where it is a model: the folder with the rest of that engine's domain code.
    def domain_lib = ("#{@path.byteslice(0, engine_bytes)}lib/" if part == "app/models")

    private

    def name = @installed&.[](:folder)&.sub(VERSION_OR_COMMIT, "")
    def part = layout&.[](:part).to_s
    def engine_bytes = folder.to_s.bytesize + layout&.[](:engine).to_s.bytesize

    def layout
      installed = @installed or return LOCAL_PART.match(@path.b)
      ENGINE_PART.match(installed.post_match)&.then { |found| found unless rails? || PLUMBING.include?(name) }
    end
  end
  private_constant :GemFile
end
