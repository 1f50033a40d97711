# frozen_string_literal: true

source "https://rubygems.org"

gemspec

gem "connection_pool", "~> 3.0"
gem "minitest", "~> 5.25"
gem "rake", "~> 13.2"
gem "rake-compiler", "~> 1.3"

group :lint, optional: true do
  gem "rubocop", "~> 1.92.0"
  gem "steep", "~> 2.1.0"
end

group :safety, optional: true do
  gem "gvltools", "~> 0.4"
  gem "ruby_memcheck", "~> 3.0"
  gem "stackprof", "~> 0.2"
  gem "vernier", "~> 1.8"
end
