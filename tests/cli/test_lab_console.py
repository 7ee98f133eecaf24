"""Which lockups fail the lab. The console logs are of real ones, in its Linux 6.1."""

import subprocess

import pytest

from support.machine import CHECKOUT

IN_MODULE, IN_BPF = ((CHECKOUT / f"tests/lab/consoles/lockup_in_{name}.txt").read_text()
                     for name in ("module", "bpf"))
ELSEWHERE = IN_MODULE.replace(" [lab_work]", "")


@pytest.fixture
def judge(tmp_path):
    def run(function, console):
        for name in ("edu_demo", "lab_repatch", "lab_work"):
            (tmp_path / f"{name}.ko").touch()
        (tmp_path / "console").write_text(console, newline="\r\n")
        result = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", '. scripts/lib/lab-console.sh; "$@"', "bash",
             function, tmp_path / "console", tmp_path],
            cwd=CHECKOUT, capture_output=True, text=True)
        assert not result.stderr
        return result
    return run


@pytest.mark.parametrize("console, frame", [
    (IN_MODULE, "lab_keeper+0x53/0x60 [lab_work]"),
    (IN_BPF, "bpf_prog_dde2510fa1983066_at_switch+0x5f/0x81"),
    (IN_MODULE.replace("watchdog: BUG: soft lockup", "rcu: INFO: rcu_preempt self-detected stall"),
     "lab_keeper+0x53/0x60 [lab_work]"),
], ids=["module", "BPF", "RCU stall"])
def test_a_stuck_stack_with_our_code_is_reported(judge, console, frame):
    result = judge("own_stuck_stacks", console)
    assert result.returncode == 0 and frame in result.stdout


@pytest.mark.parametrize("console", [
    ELSEWHERE,
    IN_MODULE.replace("[lab_work]", "[lab_repatch]"),
    "WARNING: CPU: 0 PID: 9 at lab_keeper+0x53/0x60 [lab_work]\n" + ELSEWHERE,
], ids=["only linked in", "the workaround", "an earlier warning"])
def test_any_other_lockup_earns_another_boot(judge, console):
    result = judge("own_stuck_stacks", console)
    assert (result.returncode, result.stdout) == (1, "")
    assert judge("locked_up", console).returncode == 0


@pytest.mark.parametrize("code, is_stale", [("90 0f <1f> 44", True), ("90 cc <1f> 44", False)])
def test_only_a_breakpoint_that_is_gone_is_the_emulators(judge, code, is_stale):
    console = f"Code: 00 <0f> 0b\nint3: 0000 [#1] PREEMPT SMP\nCode: {code}\nCode: 00 <48> 3d\n"
    assert (judge("ran_stale_breakpoint", console).returncode == 0) == is_stale
