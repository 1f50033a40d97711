# frozen_string_literal: true

Spree::Core::Engine.load_seed
require "spree/sample"
%w[payment_methods tax_categories tax_rates shipping_categories shipping_methods stores taxonomies option_types
   option_values].each { |name| Spree::Sample.load_sample(name) }

random = Random.new(1)
admin = Spree.user_class.create!(email: "admin@example.com", spree_api_key: "benchmark")
admin.spree_roles << Spree::Role.find_or_create_by!(name: "admin")

taxons = Array.new(12) do |number|
  taxonomy = Spree::Taxonomy.first
  Spree::Taxon.create!(name: "Shelf #{number}", taxonomy:, parent: taxonomy.root)
end
values = Spree::OptionValue.all.to_a
variants = Array.new(300) do |number|
  product = Spree::Product.create!(name: "Product #{number}", description: "A fine thing. " * 20, sku: "P#{number}",
                                   price: 5 + random.rand(90), available_on: 1.year.ago,
                                   shipping_category: Spree::ShippingCategory.first, taxons: taxons.sample(2, random:))
  %w[Material Origin].each { |name| product.set_property(name, "#{name} #{random.rand(9)}") }
  values.sample(2, random:).map do |value|
    product.variants.create!(sku: "P#{number}-#{value.id}", option_values: [value])
  end
end.flatten
Spree::StockItem.update_all(count_on_hand: 1000)

state = Spree::State.find_by!(name: "New York")
40.times do |number|
  address = Spree::Address.create!(name: "Customer #{number}", address1: "#{number} Main Street", city: "New York",
                                   zipcode: "10001", phone: "555", state:, country: state.country)
  order = Spree::Order.create!(number: format("R%09d", number), email: "customer#{number}@example.com",
                               store: Spree::Store.first, ship_address: address, bill_address: address)
  variants.sample(1 + (number % 3), random:).each { |variant| order.contents.add(variant) }
  order.next! until order.payment?
  order.payments.create!(payment_method: Spree::PaymentMethod::Check.first!, amount: order.total)
  order.next! until order.can_complete?
  order.complete!
end
