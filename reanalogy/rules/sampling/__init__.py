"""Drawing strings that a rule matches."""
