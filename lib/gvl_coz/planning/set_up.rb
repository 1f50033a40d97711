# frozen_string_literal: true

module GvlCoz
  module Planning
    SetUp = Struct.new(:hosts, :processes, :threads)

    # So many hosts, with so many processes on each, with so many threads in each. The cheaper sorts first.
    class SetUp
      def all_processes = hosts * processes

      # One for each thread.
      def connections = all_processes * threads

      def <=>(other) = to_a <=> other.to_a
    end
  end
end
