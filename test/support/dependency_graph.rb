# frozen_string_literal: true

require "tsort"

# Takes a Hash from each node to an Array of the nodes that it uses. A node that uses nothing may be left out.
class DependencyGraph
  def initialize(edges)
    @edges = edges
  end

  # Each group of two or more nodes that all reach one another.
  def cycles
    each_node = @edges.method(:each_key)
    each_child = ->(node, &block) { @edges.fetch(node, []).each(&block) }
    TSort.strongly_connected_components(each_node, each_child).select { |group| group.size > 1 }
  end
end
