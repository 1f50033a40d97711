# frozen_string_literal: true

module GvlCoz
  # The words for the releases that files name. Nil stands for files that name none.
  module Releases
    # Enough to choose by, without a line for a month of deploys.
    NAMED = 5

    # A commit's hash is known by its start, which --release takes too.
    HASH = /\A(\h{12})\h{8,}\z/
    LONGEST = 60

    class << self
      def short(name)
        return "(unnamed)" unless name

        name[HASH, 1] || (name.size > LONGEST ? "#{name[0, LONGEST - 3]}..." : name)
      end

      # `names` has the latest first, here and below.
      def find(wanted, names)
        return wanted if names.include?(wanted)
        return if wanted == short(nil) && names.include?(nil)

        found = names.compact.select { |name| name.start_with?(wanted) }
        return found.first if found.one?
        raise Error, "several releases begin with #{wanted}: #{list(found)}" if found.any?

        raise Error, "no file is of the release #{wanted}; #{names.any? ? "there is #{list(names)}" : "none names one"}"
      end

      def warning(used, names)
        ["several_releases", "These files are from #{names.size} releases, and only #{short(used)} was used. " \
                             "Left out: #{list(names - [used])}. --release chooses another."]
      end

      def none_before(name) = Error.new("there is no release before #{short(name)} to compare it with")

      private

      def list(names)
        [*names.first(NAMED).map { |name| short(name) }, *("#{names.size - NAMED} earlier" if names.size > NAMED)]
          .join(", ")
      end
    end
  end
  private_constant :Releases
end
