# frozen_string_literal: true

require_relative "../gvl_coz"
require_relative "results/recording"
