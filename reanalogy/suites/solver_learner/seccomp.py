"""The system calls that a solver may not make, as the filter that `bwrap --seccomp` reads.

Resource limits alone won't do: root is exempt from the one on processes, and the one on memory
misses what the kernel holds for a process.
"""

import errno
import struct

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}  # AUDIT_ARCH in linux/audit.h

DENIED = {  # the number of each call on those machines, if it exists there
    # Processes, threads and namespaces
    "clone": (56, 220),
    "clone3": (435, 435),
    "fork": (57, None),
    "vfork": (58, None),
    "unshare": (272, 97),
    "ptrace": (101, 117),
    "prctl": (157, 167),  # could undo --die-with-parent
    # Sockets, and another way to open them
    "socket": (41, 198),
    "socketpair": (53, 199),
    "io_uring_setup": (425, 425),
    # Memory outside the address space
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    # The user's kernel keyrings, which no namespace hides
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER_OFFSET, _MACHINE_OFFSET = 0, 4
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
_FIRST_X32_CALL = 0x40000000


def program(machine: str) -> bytes:
    """Return classic BPF. A step is (operation, steps to skip if true, if false, operand)."""
    column = list(MACHINES).index(machine)
    refuse = (_RETURN, 0, 0, _REFUSE)
    # Other calling conventions number the calls differently, so they are refused outright.
    steps = [(_LOAD, 0, 0, _MACHINE_OFFSET), (_IF_EQUAL, 1, 0, MACHINES[machine]), refuse]
    steps += [(_LOAD, 0, 0, _NUMBER_OFFSET), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), refuse]
    for numbers in DENIED.values():
        if (number := numbers[column]) is not None:
            steps += [(_IF_EQUAL, 0, 1, number), refuse]
    steps.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *step) for step in steps)
