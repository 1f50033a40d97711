# frozen_string_literal: true

require_relative "made_up_app"

# A made-up Rails app with its source, for tests of the page. Its product list makes a query for each row.
module MadeUpShop
  RAILS = "/gems/rails-8.0.0/lib"
  MIDDLEWARE = [*(1..60).map { "Middleware#{_1}#call #{RAILS}/m#{_1}.rb:3" },
                "ActionController::BasicImplicitRender#send_action #{RAILS}/a.rb:8"].freeze
  LIST = [*MIDDLEWARE, "ProductsController#index app/products_controller.rb:4",
          "ActionView::TemplateRenderer#render #{RAILS}/t.rb:9"].freeze
  ROW = [*LIST, "#<Class>#_index__1_2 app/views/index.html.erb:2", "Array#each",
         "#<Class>#_row__1_2 app/views/_row.html.erb:4"].freeze
  SIDEBAR = [*LIST, "#<Class>#_index__1_2 app/views/index.html.erb:9"].freeze
  ORDER = [*MIDDLEWARE, "OrdersController#show app/orders_controller.rb:7"].freeze
  QUERY = ["ActiveRecord::Relation#load #{RAILS}/r.rb:3", "ActiveRecord::Querying#find_by_sql #{RAILS}/q.rb:5",
           "PG::Connection#exec"].freeze
  FILES = %w[products_controller.rb orders_controller.rb order.rb views/index.html.erb views/_row.html.erb
             views/_side.html.erb].freeze

  # Milliseconds at each line of the sidebar's partial.
  SIDEBAR_LINES = { 1 => 1.5, 5 => 1.5, 12 => 3, 14 => 2 }.freeze

  def shop_recording(threads: 4, total: "Order#total", label: "orders#show", seconds: 12)
    partial = "#<Class>#_side__1_2 app/views/_side.html.erb"
    sidebar = SIDEBAR_LINES.map { |line, milliseconds| [:run, milliseconds, *SIDEBAR, "#{partial}:#{line}"] }
    list = [*([[:run, 0.5, *ROW, QUERY.first], [:wait, 0.5, *ROW, *QUERY]] * 12), *sidebar]
    order = [[:run, 10, *ORDER, "#{total} app/order.rb:3"], [:gc, 1, *ORDER], [:wait, 3, *ORDER, *QUERY]]
    write("shop.gvlrec", MadeUpApp.new(seconds:).threads(threads, { "products#index" => list, label => order }).to_s)
  end

  # Each line says which it is.
  def shop_source
    FileUtils.mkdir_p("#{folder}/source/app/views")
    FILES.each { |name| write("source/app/#{name}", (1..20).map { "line #{_1} of #{name}\n" }.join) }
    "#{folder}/source"
  end

  def shop_page(**) = page("--source", shop_source, shop_recording(**))
end
