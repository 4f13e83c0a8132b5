# @package _global_
# The frozen test set: 3,368 pypi test rules, none of them close to a rule that wild trains on.
benchmark:
  name: reanalogy_v1
  corpus: pypi
  sha256: 59ba483d769d9c877315d6f6351185d656627ea5539950c47a2b4662e974fcc2

n_rules: null
