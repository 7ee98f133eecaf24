"""What each reading command answered about each fixture, so that no later change alters a figure.

`python3 -m support.saved_answers`, in tests/, saves the answers of a new fixture. It leaves those
that are saved already as they are.
"""

import json
import lzma
import subprocess

from support.machine import CHECKOUT, KERNTIDE

FIXTURES = CHECKOUT / "tests" / "fixtures"
QUESTIONS = [
    "info", "report", "report --system", "report --tree", "report --tree --no-inline",
    "report --by process,thread,cpu,mode", "report --by command,service,source,module",
    "report --by function,line --inline", "report --bucket 64", "report --side-by-side",
    "events", "events --details --lost", "events --summary", "events --activities",
    "waits", "interrupts", "probes --histogram", "probes --by thread", "pmc", "pmc --by cpu",
    "why --chain", "locks", "processes", "compare {trace}", "compare --by module {trace} --vs",
]
COUNTER_QUESTIONS = ["counters --input", "counters --summary --input", "counters --list --input"]


def path_of(fixture):
    return FIXTURES / "answers" / f"{fixture.stem}.json.xz"


def ask(words):
    """The exit status, and the tables if there are any."""
    result = subprocess.run([KERNTIDE, *words, "--format", "json"], cwd=FIXTURES,
                            capture_output=True, text=True, check=False)
    return {"status": result.returncode,
            "tables": json.loads(result.stdout)["tables"] if result.stdout else {}}


def questions_about(name):
    """Each question, alone and under filters that keep a part of this trace."""
    (summary,) = ask(["info", name])["tables"]["summary"]
    samples = ask(["report", "--by", "process,thread,module,function", name])["tables"]["samples"]
    rows = samples or ask(["events", name])["tables"]["events"]
    third_us = int(summary["duration_ms"] * 1000 / 3)
    times = ["--from", f"{third_us}us", "--to", f"{2 * third_us + 1}us"]
    filters = [[], times, ["--cpu", "0"], ["--mode", "user"]]
    filters += [[f"--{key}", str(row[key])] for row in rows[:1] for key in ("pid", "tid")]
    questions = [question.format(trace=name).split() for question in QUESTIONS]
    for row in samples[:1]:
        questions += [["annotate", row["function"]], ["report", "--callers", row["function"]],
                      ["report", "--calls", row["module"]], ["report", "--zoom", row["module"]]]
    return ([[*question, name, *flags] for question in questions for flags in filters]
            + [[*question.split(), name, *flags] for question in COUNTER_QUESTIONS
               for flags in ([], times)])


def load(fixture):
    return json.loads(lzma.decompress(path_of(fixture).read_bytes()))


if __name__ == "__main__":
    for trace in FIXTURES.glob("*.tide"):
        if not path_of(trace).exists():
            answers = [{"question": words, **ask(words)} for words in questions_about(trace.name)]
            path_of(trace).write_bytes(lzma.compress(json.dumps(answers).encode()))
