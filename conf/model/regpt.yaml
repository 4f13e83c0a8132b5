# One slot of each sequence holds the rule.
name: regpt
rule_last: 0.8  # how often that is the last slot; otherwise facts follow the rule
plain_rules: false  # respell rules in short, everyday syntax, without their assertions
