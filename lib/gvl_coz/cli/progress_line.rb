# frozen_string_literal: true

module GvlCoz
  module CLI
    # A status at the right edge of the terminal. The cursor stays where the program left it.
    class ProgressLine
      WIDTH = 42
      PERIOD = 0.5

      def self.showing(path)
        return yield unless $stderr.tty? && ENV.fetch("TERM", "") != "dumb" && File.file?(path)

        line = new(path)
        painter = Thread.new { line.follow }
        begin
          yield
        ensure
          painter.kill&.join
          line.paint("")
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
        "gvl_coz: #{seconds} s, #{@experiments.zero? ? "waiting for progress" : "#{@experiments} experiments"}"
      end
    end
  end
end
