production:
  url: <%= ENV.fetch("DATABASE_URL") %>
  pool: 10
