# frozen_string_literal: true

require "digest"
require "json"

module GvlCoz
  module Reports
    # One HTML file with its data, styles and scripts inside. Its policy lets it run those, and load nothing.
    class Document
      ASSETS = File.join(__dir__.to_s, "assets")
      STYLES = %w[uplot/uPlot.min.css page.css].freeze
      SCRIPTS = %w[uplot/uPlot.iife.min.js kit.js paper.js charts.js].freeze

      # How a library's script adds a style sheet of its own, which the policy then has to name.
      ADDED_STYLE = /createElement\("style"\);\w+\.textContent=`(.*?)`/m

      # `scripts` are the page's own, and `text` is for readers that run none.
      def initialize(title, data, scripts, text = "")
        @title = title
        @data = data
        @script = (SCRIPTS + scripts).map { |name| "#{licence(name)}#{asset(name)}" }.join("\n")
        @style = STYLES.map { |name| asset(name) }.join("\n")
        @text = text
      end

      def to_s
        <<~HTML
          <!doctype html>
          <html lang="en">
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="#{policy}">
          <meta name="viewport" content="width=device-width, initial-scale=1">
          <link rel="icon" href="data:,">
          <title>#{escape(Text.printable(@title))}</title>
          <style>#{@style}</style>
          <body>
          <noscript><pre>#{escape(@text)}</pre></noscript>
          <script type="application/json" id="data">#{JSON.generate(@data).gsub("<") { "\\u003c" }}</script>
          <script>#{@script}</script>
        HTML
      end

      private

      # A browser hashes the text after it has made its line ends LF.
      def asset(name) = File.read(File.expand_path(name, ASSETS), encoding: Encoding::UTF_8).gsub("\r\n", "\n")
      def escape(text) = text.gsub(/[&<>]/, "&" => "&amp;", "<" => "&lt;", ">" => "&gt;")
      def digest(text) = "'sha256-#{Digest::SHA256.base64digest(text)}'"

      # Each library has a folder of its own.
      def licence(name) = name.end_with?(".min.js") ? "/*\n#{asset("#{File.dirname(name)}/LICENSE")}*/\n" : ""

      def policy
        styles = [@style, *@script.scan(ADDED_STYLE).flatten].map { |text| digest(text) }.join(" ")
        "default-src 'none'; base-uri 'none'; img-src data:; script-src #{digest(@script)}; style-src #{styles}"
      end
    end
  end
end
