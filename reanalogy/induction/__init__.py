"""Find rules that fit some examples.

inferring.py is the pipeline behind `infer`. It ranks regexes by description length (candidates.py,
code_lengths.py). search.py finds them, by splitting the examples (splits.py) down to atoms
(atoms.py, charsets.py). proposals.py adds the model's rules, repair.py makes candidates reject
counterexamples, and outliers.py sets odd values aside.

verifying.py is the evaluation method `iil_verified`, which uses the model and no search. In both,
prefixes.py prunes the model's beam search.
"""
