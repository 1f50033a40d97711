# frozen_string_literal: true

module GvlCoz
  module Diff
    # Where a cost arose. `place` is the user's method and what it called, which stay the same when lines move or the
    # checkout does. `offset` is the line within that method, and `where` is FILE:LINE, if any code was the user's.
    Site = Struct.new(:place, :offset, :where, :name)

    # The user's innermost line at each stack.
    class Site
      # A template is named by its path, which may have its gem's version.
      GEM_VERSION = %r{\A([^/]+?)-(?:\d[^/]*|\h{12})/}

      class << self
        # `query` is the commonest name of those made there. That may differ by chance, so it is no part of the place.
        def at(paths, stack, query = nil)
          return if stack.zero? || stack >= paths.size

          own = paths.own(stack)
          method, call = [paths.method_name(stack), paths.library_call(stack)].map { _1 && Text.valid(_1) }
          new(-"#{method&.sub(GEM_VERSION, "\\1/")}\0#{call}", paths.line(own) - paths.frame(own).first_line.to_i,
              paths.where(stack)&.then { |where| Text.valid(where) }, query || (own.zero? ? call : method))
        end

        def method_of(place) = place.partition("\0").first

        # From each side's amounts by site: the one after at which most was added, and how much that was.
        def most_risen(before, after)
          lines = rises(before, after).group_by { |site, _rise| site.where || site.name }
          lines.values.map { |same| [same.max_by(&:last).first, same.sum(&:last)] }.max_by(&:last)
        end

        private

        def rises(before, after)
          earlier, later = [before, after].map { |side| side.group_by { |site, _amount| site.place } } #: untyped
          later.filter_map do |place, own|
            old = earlier.fetch(place, [])
            rise = own.sum(&:last) - old.sum(&:last)
            [line_of(rise, old, own), rise] if rise.positive?
          end
        end

        # The line that grew by that much, or that is all of it, if new lines have pushed the old ones down.
        def line_of(rise, before, after)
          after.sort_by { |_site, amount| -amount }.min_by do |site, _amount|
            amount = after.sum { |other, own| other.offset == site.offset ? own : 0 }
            was = before.sum { |old, earlier| old.offset == site.offset ? earlier : 0 }
            [amount - was, amount].map { |grown| (grown - rise).abs }.min
          end.first
        end
      end
    end
  end
end
