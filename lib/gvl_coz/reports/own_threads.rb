# frozen_string_literal: true

module GvlCoz
  module Reports
    # gvl_coz's own threads, which a report shows only as the cause of the program's waits.
    module OwnThreads
      NAME = /\Agvl_coz(?: |\z)/

      def self.named?(name) = NAME.match?(name.to_s.b)

      # The threads, blame and long holds of a profile or recording, without ours.
      def self.left_out_of(source)
        [source.threads.reject { |row| named?(row.name) }, source.blame&.reject { |row| named?(row.victim_label) },
         source.long_holds&.reject { |hold| named?(hold.holder) || named?(hold.victim) }]
      end
    end
  end
end
