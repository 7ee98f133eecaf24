"""Reaches files in every way that there is, and checks the paths that their events get."""

import errno
import os

from support.kernel_events import events_of

# Each write has a size of its own, by which it is found.
SCRIPT = r"""
import os
def put(size, path, **where):
    fd = os.open(path, os.O_WRONLY | os.O_CREAT, **where)
    os.write(fd, bytes(size))
    return fd
def fail(path, **where):
    try:
        os.open(path, os.O_RDONLY, **where)
    except OSError:
        pass
os.write(1, bytes(101))
os.makedirs("a/deep"), os.mkdir("b"), os.symlink("a/deep", "link"), os.symlink("a/data", "alias")
put(102, "a/data")
os.chdir("b")
put(103, "data")
put(104, ".././/a/./data")
folder = os.open("../a", os.O_PATH)
put(105, "data", dir_fd=folder)
put(106, "../link/../data")
fd = put(107, "../alias")
os.unlink("../alias"), os.unlink("../link")
os.write(os.dup(fd), bytes(108))
put(109, f"/proc/self/fd/{fd}")
if not os.fork():
    os.fchdir(folder)
    put(110, "deep/data")
    os._exit(0)
os.wait()
put(111, "data")
put(112, "/dev/null")
long = "/".join(["n" * 200] * 10)
os.makedirs(long), put(113, long + "/data")
fail("./missing"), fail("../b/missing", dir_fd=folder)
os.chroot("../a")
put(114, "/data")
"""


def check_absolute_paths(kerntide):
    top = os.path.realpath(kerntide.folder)
    (kerntide.folder / "out").touch()
    trace = kerntide.record("sh", "-c", 'exec /usr/bin/python3 -ISB -c "$0" >out', SCRIPT,
                            options=["--trace", "file", "--strict"])
    written = {event["result"]: event["path"] for event in events_of(trace, "file_write")}
    assert written == {
        101: f"{top}/out", 103: f"{top}/b/data", 110: f"{top}/a/deep/data", 111: f"{top}/b/data",
        112: "/dev/null", 113: f"{top}/b/" + ("n" * 200 + "/") * 10 + "data",
        **dict.fromkeys([102, 104, 105, 106, 107, 108, 109, 114], f"{top}/a/data")}
    opens = events_of(trace, "file_open")
    assert all(event["path"].startswith("/") for event in opens)
    assert [event["path"] for event in opens if event["result"] == -errno.ENOENT][-2:] == [
        f"{top}/b/missing"] * 2
