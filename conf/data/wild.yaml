# pypi, and regexes from npm, PyPI and Maven projects (Davis et al., 2019).
name: wild
