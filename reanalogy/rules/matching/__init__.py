"""Decide whether a rule matches a text, in bounded time.

matcher.py picks the engine. backtracking.py bounds the work that `re` would do. automaton.py is a
lazy DFA over the NFA in nfa.py. derivatives.py builds a complete DFA for a brics rule.
"""
