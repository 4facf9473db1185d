"""screens.py COUNT: times the screens on a pty, on a folder of so many keys at s3://bench/events/.

Prints a line for each figure: label, wall seconds, CPU seconds and peak MiB, with | between them.
"""
import fcntl
import glob
import os
import pty
import re
import select
import signal
import statistics
import struct
import sys
import termios
import time

DOWN, PAGE_DOWN, HOME, END = b"\x1bOB", b"\x1b[6~", b"\x1bOH", b"\x1bOF"
FRAME_GAP = 0.05


class Screen:
    def __init__(self, *arguments):
        self.start = time.perf_counter()
        self.id, self.terminal = pty.fork()
        if self.id == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
            os.execvpe("penstock", ["penstock", *arguments], {**os.environ, "TERM": "xterm-256color"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.kill(self.id, signal.SIGKILL)
        os.waitpid(self.id, 0)

    def read(self, seconds):
        ready, _, _ = select.select([self.terminal], [], [], seconds)
        return os.read(self.terminal, 1 << 16) if ready else b""

    def wait_for(self, pattern):
        """Seconds from the start until the pattern is drawn."""
        seen = b""
        while not re.search(pattern, seen):
            seen = seen[-1000:] + (self.read(20) or sys.exit(f"{pattern} was never drawn"))
        return time.perf_counter() - self.start

    def wait_until_still(self, seconds):
        while self.read(seconds):
            pass

    def repaint(self):
        """Only changed cells are drawn, until the size changes."""
        fcntl.ioctl(self.terminal, termios.TIOCSWINSZ, struct.pack("4H", 51, 160, 0, 0))

    def press(self, keys):
        """The median of the seconds from each key to the first bytes of its frame."""
        waits = []
        for key in keys:
            while self.read(0):
                pass
            start = time.perf_counter()
            os.write(self.terminal, key)
            self.read(20) or sys.exit(f"{key} drew nothing")
            waits.append(time.perf_counter() - start)
            time.sleep(FRAME_GAP)
        return statistics.median(waits)

    def cpu_seconds(self):
        return sum(int(open(path).read().split()[0]) for path in glob.glob(f"/proc/{self.id}/task/*/schedstat")) / 1e9

    def peak_mebibytes(self):
        return int(re.search(r"VmHWM:\s*(\d+)", open(f"/proc/{self.id}/status").read())[1]) // 1024


def report(label, wall, cpu=None, peak=""):
    print(f"{label}|{wall:.3f}|{'' if cpu is None else f'{cpu:.3f}'}|{peak}")


def main(count):
    with Screen() as screen:
        report("first screen", screen.wait_for(rb"Connections"))
    with Screen("s3://bench/events/") as screen:
        report("first rows", screen.wait_for(rb"00000000-part"))
        report("key press while listing", screen.press([DOWN, PAGE_DOWN] * 10))
        screen.wait_until_still(1)
        os.write(screen.terminal, END)
        screen.wait_until_still(0.2)
        screen.repaint()
        screen.wait_for(b"%08d-part" % (count - 1))
        report("key press with all listed", screen.press([HOME, DOWN, PAGE_DOWN, END] * 5), peak=screen.peak_mebibytes())
        screen.wait_until_still(1)
        before = screen.cpu_seconds()
        time.sleep(3)
        report("idle", 3, screen.cpu_seconds() - before)
        report("key press in a filter", screen.press([b"/", b"1", b"2", b"3", b"4", b"5"]))


main(int(sys.argv[1]))
