"""Starts a worker, with nothing but the standard library until the pipes are safe.

The arguments are the sources of hba2c_spaces.py and hba2c_worker.py.
"""

import functools
import io
import os
import signal
import sys
import threading
import time
import types


def watch(parent: int) -> None:
    """Ends a worker that is stuck in a step when its parent dies."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def main() -> None:
    # Messages keep the real pipes. Whatever an environment prints, even from C, goes to stderr.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Python took stdout for a pipe, and would hold prints back, and lose them in a crash.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    # The parent finishes its frame and saves on these signals, and needs its workers for that.
    for number in (signal.SIGINT, signal.SIGTERM):
        usual = signal.signal(number, lambda *_: None)
        if sys.platform != "win32":  # a process that an environment forks must still end when told to
            os.register_at_fork(after_in_child=functools.partial(signal.signal, number, usual))
    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()

    # A numpy.py in the current folder must not stand in for the real one.
    sys.path[:] = [entry for entry in sys.path if entry]
    sources, sys.argv[1:] = sys.argv[1:], []
    try:
        for name, source in zip(("spaces", "worker"), sources):
            module = sys.modules["hba2c_" + name] = types.ModuleType("hba2c_" + name)
            exec(compile(source, f"<hba2c {name}>", "exec"), vars(module))
    except ModuleNotFoundError as error:
        replies.write(f"\0hba2c-missing {error.name}\n".encode())
        replies.flush()
        return
    sys.path.insert(0, os.getcwd())
    replies.write(b"\0hba2c-ready\n")
    replies.flush()
    module.serve(requests, replies)


main()
