"""Verified induction: a model proposes rules, and the facts decide among them."""
