# frozen_string_literal: true

require_relative "stack"

# Starts the shop, loads it, switches gvl_coz through its modes from outside, and prints what it found.
output = File.expand_path(Time.now.strftime("../../../tmp/shop/%Y%m%d-%H%M%S"), __dir__)
gvl_coz = lambda do |*arguments|
  puts "", "$ gvl_coz #{arguments.join(" ").gsub("#{Dir.pwd}/", "")}"
  system(RbConfig.ruby, File.expand_path("../../../exe/gvl_coz", __dir__), *arguments, exception: true)
end
$stdout.sync = true

Shop::Stack.open do |stack|
  puts "Starting Puma and Sidekiq..."
  env = { "SHOP_OUTPUT" => output }
  stack.sidekiq(env:)
  web = stack.puma(env:).ready
  web.load(5, connections: 6)

  { "measure" => 5, "record" => 15, "experiment" => 60 }.each do |mode, time|
    gvl_coz.call("ctl", mode, "--dir", output, *(["--duration", time.to_s] unless mode == "measure"))
    web.load(time + 1, connections: 6)
    next unless mode == "measure"

    gvl_coz.call("ctl", "status", "--dir", output)
    puts "", "From the log:", web.log.lines.grep(/\ACompleted/).last(3)
  end
end

gvl_coz.call("whatif", *Dir[File.join(output, "*.gvlrec")])
gvl_coz.call("report", *Dir[File.join(output, "*.jsonl")])
gvl_coz.call("report", "--html", File.join(output, "report.html"), *Dir[File.join(output, "*.{jsonl,gvlrec}")])
