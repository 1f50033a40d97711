# frozen_string_literal: true

module GvlCoz
  module CLI
    # A status at the right edge of the terminal. The cursor stays where the program left it.
    class ProgressLine
      # Columns, which fit the longest status; and seconds between paintings.
      WIDTH = 42
      PERIOD = 0.5

      # Yields a line to paint, or nil where there is no terminal, and clears it afterwards.
      def self.painting(path = "")
        line = new(path) if $stderr.tty? && ENV.fetch("TERM", "") != "dumb"
        yield line
      ensure
        line&.paint("")
      end

      # Counts a profile's experiments as its file grows.
      def self.showing(path)
        painting(path) do |line|
          painter = Thread.new { line.follow } if line && File.file?(path)
          yield
        ensure
          painter&.kill&.join
        end
      end

      def initialize(path)
        @path = path
        @began = Clock.now
        @experiments = 0
      end

      def follow
        File.open(@path, "rb") do |file|
          loop do
            @experiments += file.read.to_s.scan('{"type":"experiment"').size
            paint(status)
            sleep PERIOD
          end
        end
      rescue SystemCallError
        nil # The report will say what became of the file.
      end

      def paint(text)
        $stderr.write("\e7\e[999C\e[#{WIDTH}D#{text.rjust(WIDTH)}\e8")
      end

      private

      def status
        seconds = (Clock.now - @began).round
        doing = @experiments.zero? ? "waiting for progress" : "#{@experiments} experiments"
        "gvl_coz: #{seconds} s, #{doing}"
      end
    end
  end
end
