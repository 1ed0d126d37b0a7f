"""Runs a program for as long as the process that asked for it lives, even through `kill -9`.

Usage: python -I -S tether.py LIFELINE_FD STOP_SIGNAL GRACE_S UID GID PROGRAM [ARGUMENT...]

The asker holds the other end of the lifeline, a pipe that closes when the asker dies or wants the
program stopped. This process leads a process group, so that the program's own children go too.
It imports next to nothing, because every call of ffmpeg starts one.
"""

import _thread
import os
import signal
import sys
import time


def stop_when_cut(lifeline: int, child: int, stop_signal: int, grace_s: float) -> None:
    os.read(lifeline, 1)
    os.kill(child, stop_signal)
    time.sleep(grace_s)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    lifeline, stop_signal, grace_s, user, group = map(int, sys.argv[1:6])
    if user != os.geteuid():
        os.setgroups([])
        os.setgid(group)
        os.setuid(user)
    os.set_inheritable(lifeline, False)
    child = os.posix_spawnp(sys.argv[6], sys.argv[6:], os.environ, setsigdef=[signal.SIGPIPE])
    _thread.start_new_thread(stop_when_cut, (lifeline, child, stop_signal, grace_s))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code < 0:
        os.killpg(0, signal.SIGKILL)
    os._exit(code)


if __name__ == "__main__":
    main()
