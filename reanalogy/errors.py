"""The errors that the commands show without a traceback."""


class UserError(Exception):
    """An error that the user can fix. The message names the cause and the fix."""

    exit_code = 1


def explained(error: OSError) -> UserError:
    where = f" ({error.filename})" if error.filename else ""
    return UserError(f"{error.strerror or error}{where}. Check the path and its permissions.")


class RankFailure(UserError):
    """An error that may occur on one rank alone, so every rank reports it."""


class Died(RankFailure):
    """A process died. The arguments are its kind, and the setting for how many there are."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]} has died. If the system killed it for lack of memory, lower "
            f"{self.args[1]}. Launch again with the same run_dir to resume from the last save."
        )


class Diverged(UserError):
    """The loss is no longer finite. This ends a job, but not its sweep."""


class Interrupted(UserError):
    def __init__(self, message: str, signal_number: int = 0) -> None:  # the default is for pickle
        super().__init__(message)
        self.signal_number = signal_number
        self.exit_code = 128 + signal_number
