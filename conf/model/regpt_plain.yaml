# ReGPT, shown its rules in short, everyday syntax.
defaults:
  - regpt

plain_rules: true
