"""From a pattern to a syntax tree, and from a tree back to a pattern."""
