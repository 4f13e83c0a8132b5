# Mined from this Python's standard library and installed packages; needs no network.
name: local
