# frozen_string_literal: true

require "digest"
require "tmpdir"

# By their names on npm. d3-flame-graph needs d3.
VENDORED = {
  "uplot" => { version: "1.6.32", files: %w[dist/uPlot.iife.min.js dist/uPlot.min.css LICENSE],
               sha512: "KIMVnG68zvu5XXUbC4LQEPnhwOxBuLyW1AHtpm6IKTXImkbLgkMy+jabjLgSLMasNuGGzQm/ep3tOkyTxpiQIw==" },
  "d3" => { version: "7.9.0", files: %w[dist/d3.min.js LICENSE],
            sha512: "e1U46jVP+w7Iut8Jt8ri1YsPOvFpg46k+K8TpCb0P+zjCkjkPnV7WzfDJzMHy1LnA+wj5pLT1wjO901gLXeEhA==" },
  "d3-flame-graph" => {
    version: "5.0.0", files: %w[dist/d3-flamegraph.umd.min.js LICENSE],
    sha512: "ALZQ4at8Dex8HCoj9D5p5TY6gLNEc2vAZAy+NKO/6GLEfhYJmGxYuRClO6RPoplndyOHxQTPipdlGeMggkjtnQ=="
  }
}.freeze

desc "Copy the pinned charting libraries and their licences from npm into the report's assets (needs npm)"
task :vendor do
  VENDORED.each do |name, pinned|
    Dir.mktmpdir do |folder|
      sh "npm", "pack", "--silent", "--pack-destination", folder, "#{name}@#{pinned[:version]}"
      archive = File.join(folder, "#{name}-#{pinned[:version]}.tgz")
      if Digest::SHA512.file(archive).base64digest != pinned[:sha512]
        abort "#{File.basename(archive)} is not the pinned one"
      end

      sh "tar", "-xzf", archive, "-C", folder
      destination = "lib/gvl_coz/reports/assets/#{name}"
      mkdir_p destination
      install pinned[:files].map { |file| File.join(folder, "package", file) }, destination, mode: 0o644
    end
  end
end
