"""The one kind of error that the commands show without a traceback."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and the fix."""

    exit_code = 1


def explained(error: OSError) -> UserError:
    where = f" ({error.filename})" if error.filename else ""
    return UserError(f"{error.strerror or error}{where}. Check the path and its permissions.")


class OutOfMemory(UserError):
    """Unlike the other errors of a job, this may strike one rank alone."""
