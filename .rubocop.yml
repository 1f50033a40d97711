AllCops:
  NewCops: enable
  SuggestExtensions: false
  TargetRubyVersion: 3.1
  Exclude: [".toolchain/**/*", "tmp/**/*"]

# The files that every Ruby loads keep to older syntax, so that the gem installs anywhere.
Gemspec/RequiredRubyVersion:
  Enabled: false
Style/HashSyntax:
  EnforcedShorthandSyntax: either
Naming/BlockForwarding:
  Enabled: false
Style/ArgumentsForwarding:
  Enabled: false

Layout/LineLength:
  Max: 120
Layout/LeadingCommentSpace:
  AllowRBSInlineAnnotation: true

Naming/MethodParameterName:
  AllowedNames: [at, by, gc, id, io, to]

Style/StringLiterals:
  EnforcedStyle: double_quotes
Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes
Style/FormatStringToken:
  MaxUnannotatedPlaceholdersAllowed: 2
Style/Documentation:
  AllowedConstants: [GvlCoz]
  Exclude: ["test/**/*"]
Style/OneClassPerFile:
  Exclude: ["bench/**/*", "test/**/*"]
Style/GlobalVars:
  Exclude: ["**/extconf.rb"]

# Arithmetic scores high on this metric without being hard to follow.
Metrics/AbcSize:
  Max: 30
  Exclude: ["test/**/*"]
Metrics/MethodLength:
  Max: 15
  CountAsOne: [array, hash, heredoc]
Metrics/ClassLength:
  Max: 120
  CountAsOne: [heredoc]
Metrics/CyclomaticComplexity:
  Max: 10
Metrics/PerceivedComplexity:
  Max: 10
Metrics/ParameterLists:
  CountKeywordArgs: false
