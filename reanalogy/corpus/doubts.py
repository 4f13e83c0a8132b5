"""What `reanalogy sample` says about a pattern that may be misread."""

from reanalogy.corpus.misreadings import sign_in


def doubt_about(pattern: str) -> str:
    return sign.message if (sign := sign_in(pattern)) else ""
