# Mined from this Python's standard library and our dependencies; needs no network.
name: local
