# frozen_string_literal: true

# Draws whichever benchmarks' results are in tmp/bench/, or in the folder given, as one page.
$LOAD_PATH.unshift(File.expand_path("../lib", __dir__))
require "gvl_coz"
require "gvl_coz/reports/document"
require_relative "support"

folder = ARGV.fetch(0, Bench::OUTPUT)
results = Dir.glob("*.json", base: folder).sort.filter_map do |name|
  path = File.join(folder, name)
  saved = JSON.parse(File.read(path))
  [File.basename(name, ".json"), saved.merge("date" => File.mtime(path).utc.strftime("%F"))] if saved.is_a?(Hash)
rescue JSON::ParserError
  warn "#{name} is not JSON, so it is left out."
end
abort "There are no results in #{folder}: run `rake bench` first." if results.empty?

page = File.join(folder, "index.html")
document = GvlCoz.const_get(:Reports)::Document.new("gvl_coz benchmarks", results.to_h, ["#{__dir__}/page.js"])
File.write(page, document.to_s)
puts "The benchmarks' page is in #{page.delete_prefix("#{Bench::ROOT}/")}"
