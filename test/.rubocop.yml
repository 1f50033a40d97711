inherit_from: ../.rubocop.yml

# Tests run only on the Rubies that can measure.
AllCops:
  TargetRubyVersion: 3.3
Metrics/MethodLength:
  Max: 20
