"""Where things are, what this machine allows, and marks for the tests that depend on that."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
KERNTIDE = Path(os.environ.get("KERNTIDE") or CHECKOUT / "build" / "kerntide").resolve()
WORKLOADS = CHECKOUT.parent / "shared" / "workloads"

TRACEFS = "/sys/kernel/tracing"

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
IS_SANITIZED = "KERNTIDE_SANITIZED" in os.environ  # By scripts/sanitize.


def kernel_setting(name):
    return int(Path("/proc/sys/kernel", name).read_text())


def without_bpf_command():
    """Gives up what BPF needs. Mounting needs some of that too, so tracefs is mounted first."""
    if not IS_ROOT:
        return ()
    if not os.path.ismount(TRACEFS):
        subprocess.run(["mount", "-t", "tracefs", "tracefs", TRACEFS], check=False)
    return ("setpriv", "--bounding-set=-bpf,-sys_admin")


PARANOIA = kernel_setting("perf_event_paranoid")

needs_full = pytest.mark.skipif(not os.environ.get("KERNTIDE_TEST_FULL"), reason="needs --full")
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")
needs_user_only_sampling = pytest.mark.skipif(
    PARANOIA != 2, reason="needs perf_event_paranoid=2, where an ordinary user gets only user time"
)
KERNEL = tuple(int(part) for part in re.findall(r"\d+", os.uname().release)[:2])
needs_spare_samples = pytest.mark.skipif(
    (6, 3) <= KERNEL < (7, 3), reason="this kernel may give all samples of one event the same size"
)
needs_copier = pytest.mark.skipif(
    not (IS_ROOT and KERNEL >= (6, 1) and Path("/sys/kernel/btf/vmlinux").exists()),
    reason="needs root, and Linux 6.1 with BTF, to copy stacks in BPF"
)
needs_uprobes = pytest.mark.skipif(
    needs_copier.args[0] or not Path("/sys/bus/event_source/devices/uprobe").exists(),
    reason="needs root, and Linux 6.1 with BTF and uprobes, to probe a program"
)
WITHOUT_BPF = without_bpf_command()
needs_memory_cap = pytest.mark.skipif(
    IS_SANITIZED, reason="AddressSanitizer cannot start under a cap on memory"
)
needs_workloads = pytest.mark.skipif(
    not WORKLOADS.is_dir(), reason="needs ../shared/workloads beside the checkout"
)


def find_tool(name):
    """The path of an installed program, the distribution's first. Without one the test skips."""
    path = shutil.which(name, path=os.defpath) or shutil.which(name)
    return path or pytest.skip(f"needs {name}, which scripts/test installs")


def mount_namespace_command():
    command = ["unshare", "--mount"] + ([] if IS_ROOT else ["--map-root-user"])
    works = subprocess.run([*command, "true"], capture_output=True).returncode == 0
    return command if works else None


def full(*values):
    """A case of a parametrized test that runs only with --full."""
    return pytest.param(*values, marks=needs_full)
