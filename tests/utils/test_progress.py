from reanalogy.utils.terminal import notice, progress


def test_a_log_file_gets_whole_progress_lines(capsys):
    with progress("Working", 1000, "items") as bar:
        for _ in range(1000):
            bar.update()
        notice("Half a word")
    first, said, last = capsys.readouterr().err.removesuffix("\n").split("\n")
    assert (" 0/1000" in first, said, "1000/1000" in last) == (True, "Half a word", True)
    assert "\r" not in first + last
