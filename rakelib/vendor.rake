# frozen_string_literal: true

require "digest"
require "tmpdir"

UPLOT = { version: "1.6.32", files: %w[dist/uPlot.iife.min.js dist/uPlot.min.css LICENSE],
          sha512: "KIMVnG68zvu5XXUbC4LQEPnhwOxBuLyW1AHtpm6IKTXImkbLgkMy+jabjLgSLMasNuGGzQm/ep3tOkyTxpiQIw==" }.freeze

desc "Copy the pinned uPlot and its licence from npm into the report's assets (needs npm)"
task :vendor do
  Dir.mktmpdir do |folder|
    sh "npm", "pack", "--silent", "--pack-destination", folder, "uplot@#{UPLOT[:version]}"
    archive = File.join(folder, "uplot-#{UPLOT[:version]}.tgz")
    if Digest::SHA512.file(archive).base64digest != UPLOT[:sha512]
      abort "#{File.basename(archive)} is not the pinned one"
    end

    sh "tar", "-xzf", archive, "-C", folder
    destination = "lib/gvl_coz/reports/assets/uplot"
    mkdir_p destination
    install UPLOT[:files].map { |file| File.join(folder, "package", file) }, destination, mode: 0o644
  end
end
