"""The one kind of error that the commands show without a traceback."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and the fix."""

    exit_code = 1


def explained(error: OSError) -> UserError:
    where = f" ({error.filename})" if error.filename else ""
    return UserError(f"{error.strerror or error}{where}. Check the path and its permissions.")


class RankFailure(UserError):
    """Unlike the other errors of a job, this may strike one rank alone."""


class Died(RankFailure):
    """Its arguments are the kind of process, and the setting for how many there are."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]} has died. If the system killed it for lack of memory, lower "
            f"{self.args[1]}. Launch again with the same run_dir to resume from the last save."
        )


class Diverged(UserError):
    """It ends a job, but not the sweep that the job is part of."""


class Interrupted(UserError):
    def __init__(self, message: str, signal_number: int = 0) -> None:  # the default is for pickle
        super().__init__(message)
        self.signal_number = signal_number
        self.exit_code = 128 + signal_number
