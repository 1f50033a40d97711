# For SHOP_STORE. Only the bundle SHOP_STACK=continuous has Active Storage.
disk:
  service: Disk
  root: <%= ENV.fetch("SHOP_DISK", "tmp/storage").to_json %>

s3:
  service: S3
  endpoint: <%= ENV["SHOP_S3_URL"] %>
  force_path_style: true
  region: us-east-1
  bucket: shop
  access_key_id: shop
  secret_access_key: <%= ENV["SHOP_S3_SECRET"].to_json %>
