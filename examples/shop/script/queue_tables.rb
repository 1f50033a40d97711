# frozen_string_literal: true

# Makes the tables of Solid Queue or GoodJob, from their own templates. Load it once the app has booted.
templates = File.join(Gem.loaded_specs.fetch(ENV.fetch("SHOP_JOBS")).full_gem_path, "lib/generators")
ActiveRecord::Migration.verbose = false

if defined?(SolidQueue)
  load File.join(templates, "solid_queue/install/templates/db/queue_schema.rb")
else
  template = File.read(Dir[File.join(templates, "good_job/templates/install/migrations/*")].first)
  Tempfile.create(%w[good_job .rb]) do |file|
    File.write(file, ERB.new(template).result_with_hash(migration_version: "[7.1]"))
    load file.path
  end
  CreateGoodJobs.migrate(:up)
end
