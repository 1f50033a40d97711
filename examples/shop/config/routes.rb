# frozen_string_literal: true

Rails.application.routes.draw do
  get "up" => "rails/health#show"
  resources :products, only: %i[index show]
  resource :export, only: :show
  resources :orders, only: :create
end
