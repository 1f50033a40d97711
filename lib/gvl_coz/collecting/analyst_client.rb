# frozen_string_literal: true

require "rbconfig"
require_relative "../formats/question"
require_relative "../support/files"
require_relative "../support/private_file"

module GvlCoz
  # Has another process analyse what this one has collected: the `gvl_coz` command if it started this one, and
  # otherwise a short-lived helper. See docs/architecture.md.
  class AnalystClient
    class Unavailable < Error; end

    PROGRAM = File.expand_path("../analyst/main.rb", __dir__.to_s)

    # Each look takes the GVL, so they grow rarer.
    POLLS = 0.005..0.1
    POLL_GROWTH = 1.3

    # A large app's first seconds take a few to analyse, and ten times that at low priority on a busy machine.
    LONGEST_WAIT = 60

    # All that a Ruby needs to start. The rest of the environment may hold the app's secrets.
    VARIABLES = %w[LD_LIBRARY_PATH LANG LC_ALL LC_CTYPE TMPDIR].freeze

    class << self
      # The folder in which the `gvl_coz` command answers.
      attr_accessor :command_folder
    end

    # The `sleeper` is a Stopper, or Kernel where the wait must not be cut short.
    def initialize(sleeper)
      @sleeper = sleeper
    end

    # Yields a Question to fill, and returns the answer. Raises Unavailable, with the cause.
    def ask(topic, patience: LONGEST_WAIT)
      served = command_listening?
      question = Question.new(File.expand_path(served ? Files.fresh_path(command_folder.to_s) : Files.fresh_path))
      Files.make_private_folder(question.folder)
      question.add(topic:)
      yield question
      question.ask
      start_helper(question) unless served
      await(question, Clock.now + patience) { served ? command_listening? : Native.helper_running? }
    rescue SystemCallError, FileError => e
      raise Unavailable, Files.cause(e)
    ensure
      Files.remove(question.folder) if question
    end

    private

    def command_folder = AnalystClient.command_folder

    # The command keeps a lock on its folder, which ends with it however it ends.
    def command_listening?
      folder = command_folder
      return false unless folder && Files.private_folder?(folder)

      PrivateFile.open(folder) { |file| !file.lock?(File::LOCK_SH | File::LOCK_NB) }
    rescue SystemCallError
      false
    end

    def start_helper(question)
      # Valgrind ends a program that makes the kind of process that the helper needs.
      raise Unavailable, "no helper process can be started under Valgrind" if ENV.fetch("LD_PRELOAD", "").b["vgpreload"]

      folders = Extension.load_path.map { |folder| "-I#{folder}" }
      arguments = [RbConfig.ruby, "--disable-gems", "-C/", *folders, PROGRAM, question.folder]
      environment = ENV.slice(*VARIABLES).map { |name, value| "#{name}=#{value}" }
      words = [*arguments, "", *environment].map { |word| word.b << "\0" }.join
      raise Unavailable, "no helper process can be started here" unless Native.start_helper(words, LONGEST_WAIT)
    end

    # The block says whether anyone is still working on it.
    def await(question, deadline)
      pause = POLLS.begin
      loop do
        working = yield
        break if question.answered?
        raise Unavailable, "the helper process ended without an answer" unless working
        raise Unavailable, "no answer came in time" if Clock.now > deadline

        @sleeper.sleep(pause = (pause * POLL_GROWTH).clamp(POLLS))
      end
      question.answer.tap { |answer| raise Unavailable, answer[:error] if answer[:error] }
    end
  end
  private_constant :AnalystClient
end
