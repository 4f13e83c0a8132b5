"""Draw strings that a rule matches.

Every draw follows the rule's outline (outline.py). sampler.py tries three methods in turn:
batched.py is fastest, bounded.py keeps within the length limit, and search.py backtracks. The first
two leave backreferences and assertions to placeholders.py. likelihood.py gives a draw's chance.
"""
