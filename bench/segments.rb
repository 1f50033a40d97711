# frozen_string_literal: true

# What each segment of the mode `continuous` costs besides recording, and whether anything grows from one to the next.
# The example app makes SEGMENTS short ones, where a day has 288.
require_relative "../examples/shop/script/stack"

Shop::Stack.open do |stack|
  env = { "SHOP_OUTPUT" => File.join(stack.folder, "output"), "SHOP_STORE" => "disk", "LOG_LEVEL" => "warn",
          "SHOP_DISK" => File.join(stack.folder, "disk"), "SHOP_SEGMENT" => "0.2", "SHOP_EVERY" => "0.25" }
  system(stack.environment(:continuous).merge(env), "bundle", "exec", "ruby", File.join(__dir__, "segments/serve.rb"),
         chdir: Shop::Bundles::ROOT, exception: true)
end
