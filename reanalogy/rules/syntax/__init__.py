"""Parse a pattern into a syntax tree, and print a tree as a pattern.

ast.py defines the nodes, anchors.py the anchors, and charclass.py and ranges.py the classes.
python_parser.py and brics_parser.py build trees, with scanner.py. printer.py prints a tree exactly,
plain.py readably, and normal_form.py in the canonical form that decides a rule's split.
"""
