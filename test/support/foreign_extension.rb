# frozen_string_literal: true

# Another gem's extension, built once for all the tests of a process.
module ForeignExtension
  BUILD = Dir.mktmpdir("foreign").tap { |path| Minitest.after_run { FileUtils.remove_entry(path) } }

  def setup
    return if File.exist?("#{BUILD}/Makefile")

    succeed(RbConfig.ruby, File.join(GvlCozTest::FIXTURES, "foreign/extconf.rb"), chdir: BUILD)
    succeed("make", chdir: BUILD)
  end

  def foreign(code) = in_own_process(code, "-I#{BUILD}", "-rforeign")

  def need(what, present)
    flunk "#{what} is missing" if ENV["CI"] && !present
    skip "#{what} is not installed" unless present
  end
end
