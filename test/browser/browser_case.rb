# frozen_string_literal: true

require "test_helper"
require "support/chromium"
require "support/made_up_shop"
require "support/reporting"

# Tests in headless Chromium: `rake test:browser`. Each fails if its page complains or makes a request.
class BrowserCase < GvlCozTest
  include MadeUpShop
  include Reporting

  def self.browser
    raise "there is no Chromium: run bin/install-browser" unless Chromium.path

    @browser ||= Chromium.new.tap { |browser| Minitest.after_run { browser.close } }
  end

  def browser = BrowserCase.browser
  def rich = @rich ||= [fleet_profile, server_recording]
  def ranking = browser.texts("#targets .uneven tbody tr").map { squeeze(_1) }

  def teardown
    assert_empty browser.complaints
    assert_empty browser.requests
  ensure
    super
  end

  def assert_fits
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), "it scrolls sideways"
  end
end
