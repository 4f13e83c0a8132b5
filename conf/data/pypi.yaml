# Regexes from PyPI projects (Davis et al., 2018).
name: pypi
