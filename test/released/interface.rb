# frozen_string_literal: true

require "json"
require "open3"
require "rbconfig"
require "tmpdir"

# Everything that a checkout of the gem offers its users, a line each. To list a release's, build it and run
# `ruby test/released/interface.rb FOLDER`.
class Interface
  FIXTURES = File.expand_path("../fixtures", __dir__)
  PROFILE = File.join(FIXTURES, "profile-v1.jsonl")
  RECORDING = File.join(FIXTURES, "recording-v1.gvlrec")
  COMMANDS = %w[run record whatif report diff export ctl doctor].freeze
  REPORTS = { "profile" => ["report", PROFILE], "recording" => ["report", RECORDING],
              "both" => ["report", PROFILE, RECORDING], "whatif" => ["whatif", RECORDING],
              "what_if" => ["whatif", "--threads", "2", "--target", "gvl", RECORDING],
              "profile_diff" => ["diff", PROFILE, PROFILE], "recording_diff" => ["diff", RECORDING, RECORDING] }.freeze

  # Their own gems are not needed to list their methods.
  ADAPTERS = %i[Prometheus OpenTelemetry].freeze

  # Under these keys are the user's own names.
  USERS_KEYS = %w[visits points regions labels targets libraries].freeze

  def initialize(root)
    @root = root
    require "#{root}/lib/gvl_coz"
  end

  def to_a = (ruby_api(GvlCoz) + flags + report_keys + file_keys + status_keys + c_header).uniq.sort

  private

  def ruby_api(owner)
    inner = owner.constants(false).flat_map do |name|
      value = load_constant(owner, name)
      ours = value.is_a?(Module) && value.name.start_with?("GvlCoz")
      ["constant #{owner}::#{name}", *(ruby_api_as("#{owner}::#{name}", value) if ours)]
    end
    owner == GvlCoz ? inner + methods_of("GvlCoz", owner) : inner
  end

  def ruby_api_as(name, value) = methods_of(name, value) + ruby_api(value)

  def load_constant(owner, name)
    $LOADED_FEATURES.push("prometheus/client.rb", "opentelemetry.rb") if ADAPTERS.include?(name)
    owner.const_get(name)
  end

  def methods_of(name, owner)
    plain = owner.is_a?(Class) && owner < Struct ? Struct.new(:unused) : Class.new
    singletons = (owner.methods - plain.methods).map { |each| [".#{each}", owner.method(each)] }
    instances = (owner.instance_methods - plain.instance_methods).map { ["##{_1}", owner.instance_method(_1)] }
    (singletons + instances).flat_map do |spelling, method|
      keywords = method.parameters.filter_map { |kind, keyword| "#{keyword}:" if %i[key keyreq].include?(kind) }
      [nil, *keywords].map { |keyword| "method #{name}#{spelling} #{keyword}".strip }
    end
  end

  def command(*arguments)
    output, status = Open3.capture2(RbConfig.ruby, "#{@root}/exe/gvl_coz", *arguments)
    status.success? ? output : raise("gvl_coz #{arguments.join(" ")} failed")
  end

  def flags
    COMMANDS.flat_map do |name|
      ["command #{name}", *command(name, "--help").scan(/(?<=\s)--?[a-z][a-z-]*/).map { "flag #{name} #{_1}" }]
    end
  end

  def keys(value, path)
    return value.flat_map { |item| keys(item, "#{path}[]") } if value.is_a?(Array)
    return [] unless value.is_a?(Hash)

    value.flat_map do |key, inner|
      own = "#{path}.#{USERS_KEYS.include?(path[/\w+\z/]) ? "*" : key}"
      [own, *keys(inner, own)]
    end
  end

  def report_keys
    REPORTS.flat_map { |name, arguments| keys(JSON.parse(command(*arguments, "--json")), "json #{name} ") }
  end

  def file_keys
    Dir.mktmpdir do |folder|
      GvlCoz.profile(output: path = "#{folder}/profile.jsonl", targets: ["method:Kernel#sleep"]) do
        150.times { GvlCoz.latency(:job, label: "nap") { sleep 0.004 } }
      end
      records = File.readlines(path).map { |line| JSON.parse(line) }
      records.flat_map { |record| record.keys.map { |key| "file #{record["type"]}.#{key}" } }
    end
  end

  def status_keys
    Dir.mktmpdir do |output|
      GvlCoz::Middleware.new(nil, control: true, output:)
      keys(JSON.parse(command("ctl", "status", "--json", "--dir", output)), "json status ")
    end
  end

  def c_header
    code = File.read("#{@root}/ext/gvl_coz/include/gvl_coz.h").gsub(%r{/\*.*?\*/}m, "")
    code.split(/(?<=;)|^(?=#)/).map { |part| "c #{part.split.join(" ")}" }
  end
end

puts Interface.new(File.expand_path(ARGV.fetch(0))).to_a if $PROGRAM_NAME == __FILE__
