# frozen_string_literal: true

require "prism"

# What the Ruby files under a folder define, and which of the others each one uses.
class RubySource
  # Each is a list of files. `loads` are by Parts.load or by a require inside a method, when they are needed.
  Uses = Struct.new(:requires, :loads, :constants)

  def initialize(folder)
    @folder = folder
    @owners = Hash.new { |all, name| all[name] = [] }
    @trees = Dir.glob("**/*.rb", base: folder).to_h { |file| [file, Prism.parse_file(File.join(folder, file)).value] }
    @trees.each { |file, tree| walk(tree) { |node, scope| note_definition(file, node, scope) } }
  end

  def uses = @uses ||= @trees.to_h { |file, tree| [file, uses_in(file, tree)] }
  def edges = uses.transform_values { |own| own.to_a.flatten.uniq }

  private

  def walk(node, scope = [], inside_method: false, &visit)
    visit.call(node, scope, inside_method)
    return if node.is_a?(Prism::ConstantPathNode)

    if node.is_a?(Prism::ModuleNode) || node.is_a?(Prism::ClassNode)
      walk(node.superclass, scope, &visit) if node.is_a?(Prism::ClassNode) && node.superclass
      return node.body && walk(node.body, [*scope, node.constant_path.slice], &visit)
    end
    inside_method ||= node.is_a?(Prism::DefNode)
    node.compact_child_nodes.each { |child| walk(child, scope, inside_method:, &visit) }
  end

  def note_definition(file, node, scope)
    name = case node
           when Prism::ModuleNode, Prism::ClassNode then [*scope, node.constant_path.slice].join("::")
           when Prism::ConstantWriteNode then [*scope, node.name].join("::")
           when Prism::DefNode then "#{scope.join("::")}.#{node.name}"
           end
    @owners[name] |= [file] if name
  end

  def uses_in(file, tree)
    found = Uses.new([], [], [])
    walk(tree) do |node, scope, inside_method|
      case node
      when Prism::ConstantReadNode, Prism::ConstantPathNode then found.constants << owner_of(node.slice, scope)
      when Prism::CallNode then note_call(found, file, node, scope, inside_method)
      end
    end
    Uses.new(*found.map { |files| files.compact.uniq - [file] })
  end

  def note_call(found, file, node, scope, inside_method)
    receiver = node.receiver&.slice
    if node.name == :require_relative
      (inside_method ? found.loads : found.requires) << literal_argument(node)&.then { |path| relative(file, path) }
    elsif receiver == "Parts"
      found.loads << "gvl_coz/#{literal_argument(node)}.rb"
    elsif receiver
      found.constants << owner_of_method(receiver, node.name, scope)
    end
  end

  def literal_argument(node) = node.arguments.arguments.grep(Prism::StringNode).first&.unescaped

  # A module that many files add to, as GvlCoz is, is told apart by its methods.
  def owner_of_method(receiver, name, scope)
    owner = resolve(receiver, scope)
    sole_owner("#{owner}.#{name}") if owner && owner != "GvlCoz::Native"
  end

  def relative(file, path) = "#{File.expand_path(path, "/#{File.dirname(file)}").delete_prefix("/")}.rb"
  def sole_owner(name) = @owners.fetch(name, []).then { |files| files.first if files.one? }

  def resolve(first, scope)
    scope.size.downto(0).map { |depth| [*scope.first(depth), first].join("::") }.find { |name| @owners.key?(name) }
  end

  def owner_of(path, scope)
    first, *rest = path.split("::")
    outermost = resolve(first, scope) or return
    return if outermost == "GvlCoz::Native"

    rest.size.downto(0).filter_map { |count| sole_owner([outermost, *rest.first(count)].join("::")) }.first
  end
end
