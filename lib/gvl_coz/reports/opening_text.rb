# frozen_string_literal: true

require_relative "screen"
require_relative "sections"
require_relative "../support/figures"

module GvlCoz
  module Reports
    # What a text report opens with for one point: its causes, and the changes that would help.
    class OpeningText
      # So many of each list come before anything else that a screen has room for.
      FIRST_FEW = 3

      # The first point's answer is worth more of the screen than any other's.
      def initialize(diagnosis, heading, first:, label: nil)
        @diagnosis = diagnosis
        @heading = heading
        @later = first ? 0 : 2
        @label = label
      end

      def paragraphs = [causes, changes, @label ? [] : by_label]

      private

      def section(rank, lines) = Screen::Section.new(rank + @later, lines)
      def item(mark, text) = Sections.wrap(text, "  #{mark}")

      def causes
        main, *others = @diagnosis.causes
        opening = main ? [*item("Limit: ", main.text), *item("Cure:  ", main.cure)] : []
        [Screen::Section.new(@later.clamp(0, 1), [@heading, *opening]),
         *others.flat_map do |cause|
           [section(3, item("Also:  ", cause.text)), section(9, item("Cure:  ", cause.cure))]
         end]
      end

      def changes
        all = @diagnosis.recommendations(@label)
        return [] if all.one? && told?(all.fetch(0))

        items = all.each_with_index.map do |one, index|
          section(index < FIRST_FEW ? index.clamp(0, 1) : 6, item("#{index + 1}. ", words(one)))
        end
        titled("Changes#{" for #{@label}" if @label}, best first", items)
      end

      def by_label
        labels = @diagnosis.labels.select { |label| @diagnosis.recommendations(label).any? }
        items = labels.each_with_index.flat_map do |label, place|
          @diagnosis.recommendations(label).each_with_index.map do |one, index|
            best = place < FIRST_FEW ? 2 : 6
            section(index.zero? ? best : 9, item("- ", "#{label}: #{words(one)}"))
          end
        end
        titled("The best changes for each endpoint or job", items)
      end

      def titled(title, items) = items.tap { items.first&.lines&.unshift(Text.printable(title)) }
      def told?(one) = @diagnosis.causes.first&.cure&.start_with?(one.text)

      def words(one)
        name, estimate = @diagnosis.gains.figure(one.prediction)
        gain = "#{name.sub(/\A.(?!\d)/, &:upcase)} #{Figures.change(estimate)}." if name && estimate
        (told?(one) ? ["#{one.title}.", gain] : [one.text, gain, one.cost]).compact.join(" ")
      end
    end
  end
end
