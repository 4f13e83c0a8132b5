"""Reading users' text."""

import io

import pytest

from reanalogy.errors import UserError
from reanalogy.utils.files import read_user_text


def read(content):
    return read_user_text("a.txt", "", io.BytesIO(content))


def test_text_is_strict_about_legacy_bytes_by_default():
    with pytest.raises(UserError, match="line 2: byte 0xe9 is not UTF-8"):
        read("a\né+".encode("cp1252"))


def test_a_guessed_encoding_never_yields_control_characters():
    text = "pattern number one\x02\nand pattern number two\n"
    assert read(text.encode("utf-16")) == text
    with pytest.raises(UserError, match=r"control characters|NUL"):
        read(text.encode("utf-16-le"))
