"""Runs the recipes, and judges them.

A run on a small input, or on none, may take 100 ms by the clock. That holds for a cold run too, in
which kerntide's cache is empty, and neither the program nor its input is in the page cache. On the
large input, the CPU time may grow twice as much as the job, which is the input or else the output.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator

from .. import compiler, measure
from ..chromium import Chromium
from ..results import Results
from .recipes import API_RECIPES, QUESTIONS, RECIPES, VIEWS, Recipe
from .shapes import NO_INPUT, SHAPES, TIMES

LIMIT_MS = 100
FIRST_PICTURE_LIMIT_MS = 1000
# Tables that fit a CPU's cache at the small size do not at the large. A square law would give 10.
GROWTH_BEYOND_JOB = 2
# A time under this is mostly noise, so growth is measured from no less.
LEAST_MS = 2
# Whatever misses a target is tried this often in all, and its best try counts.
TRIES = 3
OTHER_SUBJECTS = ["api", "engine", "page"]
TARGET_NAME = "bench-target"


@dataclass(frozen=True)
class Figures:
    small_ms: float
    cold_ms: float = 0
    large_ms: float = 0
    growth: float = 0  # As a multiple of the job's.
    limit_ms: int = LIMIT_MS

    def excess(self) -> float:
        """Over 1 if a target is missed."""
        return max(max(self.small_ms, self.cold_ms) / self.limit_ms,
                   self.growth / GROWTH_BEYOND_JOB)


def growth_of(small_ms: float, large_ms: float, output_growth: float = 0) -> float:
    return large_ms / max(small_ms, LEAST_MS) / max(TIMES[1], output_growth)


def best_of(attempt: Callable[[], Figures]) -> Figures:
    tries = [attempt()]
    while tries[-1].excess() > 1 and len(tries) < TRIES:
        tries.append(attempt())
    return min(tries, key=Figures.excess)


def evict(path: Path) -> None:
    """Drops one file from the page cache."""
    with open(path, "rb") as file:
        os.fdatasync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def formats_in(description: dict[str, Any]) -> list[str]:
    """The help of --format lists them as `a, b (the default) or c`, before any semicolon."""
    (text,) = (option["help"] for option in description["options"] if option["name"] == "format")
    listed = re.sub(r"^.*: | \(.*?\)|;.*", "", text)
    return re.split(r", | or ", listed)


def choose(wanted: list[str], known: list[str]) -> list[str]:
    if unknown := set(wanted) - set(known):
        raise SystemExit(f"{', '.join(sorted(unknown))} is not one of {', '.join(known)}")
    return wanted or known


class Timing:
    def __init__(self, kerntide: Path, folder: Path, results: Results, subjects: list[str],
                 shapes: list[str], by_cpu_time: bool) -> None:
        self.kerntide = kerntide
        self.folder = folder / "commands"
        self.results = results
        self.by_cpu_time = by_cpu_time
        commands = self.help_of()["commands"]
        if missing := set(commands) - {recipe.words.split()[0] for recipe in RECIPES}:
            raise SystemExit(f"bench/commands/recipes.py lacks {', '.join(sorted(missing))}")
        self.subjects = choose(subjects, [*commands, *OTHER_SUBJECTS])
        self.shapes = choose(shapes, [*SHAPES, NO_INPUT])
        self.cases: dict[str, list[tuple[str, Figures]]] = {}
        self.target_pid = 0

    def help_of(self, *command: str) -> dict[str, Any]:
        description: dict[str, Any] = json.loads(subprocess.run(
            [self.kerntide, *command, "--help"], env=os.environ | {"KERNTIDE_HELP_AS_JSON": "1"},
            check=True, capture_output=True).stdout)
        return description

    def input_of(self, shape: str, times: int) -> Path:
        path = self.folder / f"{shape}-{times}{SHAPES[shape].suffix}"
        if not path.exists():
            SHAPES[shape].make(self.kerntide, path, times)
        return path

    def spell(self, program: Path, words: str, shape: str, times: int) -> list[str]:
        values = {"PID": str(self.target_pid), "NAME": TARGET_NAME}
        if shape != NO_INPUT:
            values["INPUT"] = str(self.input_of(shape, times))
            values["THREADS"] = ",".join(
                f"worker{i}" for i in range(SHAPES[shape].thread_count(times)))
        return [str(program), *(values.get(word, word) for word in shlex.split(words))]

    def run_once(self, program: Path, recipe: Recipe, shape: str, times: int = 1,
                 is_cold: bool = False) -> measure.Cost:
        command = self.spell(program, recipe.words, shape, times)
        if recipe.before:
            measure.run(self.spell(program, recipe.before, shape, times), self.folder)
        if is_cold:
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
            evict(program)
            if shape != NO_INPUT:
                evict(self.input_of(shape, times))
        try:
            return measure.run(command, self.folder, counts_output=True)
        finally:
            if recipe.after:
                measure.run(self.spell(program, recipe.after, shape, times), self.folder)

    def ms_of(self, cost: measure.Cost, recipe: Recipe) -> float:
        return 1000 * (cost.cpu_s if self.by_cpu_time else cost.wall_s - recipe.waits_s)

    def time_recipe(self, program: Path, recipe: Recipe, shape: str, with_cold: bool) -> Figures:
        run = partial(self.run_once, program, recipe, shape)
        cold_ms = self.ms_of(run(is_cold=True), recipe) if with_cold else 0
        small = run()
        if shape == NO_INPUT:
            return Figures(self.ms_of(small, recipe), cold_ms)
        large = run(TIMES[1])
        return Figures(self.ms_of(small, recipe), cold_ms, self.ms_of(large, recipe), growth_of(
            small.cpu_s * 1000, large.cpu_s * 1000, large.output_size / max(small.output_size, 1)))

    def add(self, subject: str, case: str, shape: str, figures: Figures) -> None:
        self.cases.setdefault(subject, []).append((f"`{case}`, {shape}", figures))
        print(f"{figures.small_ms:7.1f} ms {figures.cold_ms:7.1f} cold {figures.large_ms:8.1f} "
              f"large {figures.growth:5.2f}x {'NO ' if figures.excess() > 1 else '   '}"
              f"{shape:8} {subject}: {case}", file=sys.stderr)

    def shapes_of(self, kinds: tuple[str, ...]) -> list[str]:
        return [name for name in self.shapes
                if (SHAPES[name].kind in kinds if name in SHAPES else not kinds)]

    def time_recipes(self, subject: str, program: Path, recipes: list[Recipe]) -> None:
        for recipe in recipes:
            cases = [recipe.words]
            if recipe.in_every_format:
                cases = [recipe.words.replace(subject, f"{subject} --format {name}", 1)
                         for name in formats_in(self.help_of(subject))]
            for shape in self.shapes_of(recipe.reads):
                for words in cases:
                    self.add(subject, words, shape, best_of(partial(
                        self.time_recipe, program, replace(recipe, words=words), shape,
                        words == cases[0])))

    def time_api(self) -> None:
        library = self.kerntide.parent / "src" / "consumer"
        reader = compiler.build("read_trace.c", self.folder / "read_trace",
                                f"-I{compiler.CHECKOUT / 'include'}", f"-L{library}",
                                f"-Wl,-rpath,{library}", "-lkerntide-trace")
        self.time_recipes("api", reader, API_RECIPES)

    def page_of(self, shape: str, times: int) -> Path:
        page = self.folder / f"{shape}-{times}.html"
        if not page.exists():
            measure.run(self.spell(self.kerntide, f"view INPUT -o {page.name}", shape, times),
                        self.folder)
        return page

    def ask_engine(self, shape: str, times: int) -> list[float]:
        command = ["node", str(compiler.SOURCES / "ask_page.js"),
                   "cpu" if self.by_cpu_time else "clock", str(self.page_of(shape, times))]
        tries = [json.loads(subprocess.check_output([*command, *QUESTIONS])) for _ in range(TRIES)]
        return [min(each) for each in zip(*tries)]

    def time_engine(self) -> None:
        table = (compiler.CHECKOUT / "src/viewer/viewer.c").read_text()
        names = set(re.findall(r'^ +\{"([a-z-]+)", \w+\},$', table, re.MULTILINE))
        if differing := names ^ {question.split()[0] for question in QUESTIONS}:
            raise SystemExit("bench/commands/recipes.py and src/viewer/viewer.c differ in the "
                             f"questions {', '.join(sorted(differing))}")
        for shape in self.shapes_of(("trace",)):
            for question, small_ms, large_ms in zip(
                    QUESTIONS, *(self.ask_engine(shape, times) for times in TIMES)):
                self.add("engine", question, shape,
                         Figures(small_ms, 0, large_ms, growth_of(small_ms, large_ms)))

    def time_picture(self, browser: Chromium, shape: str, view: str) -> Figures:
        small_ms, large_ms = (browser.open(self.page_of(shape, times), view) for times in TIMES)
        return Figures(small_ms, 0, large_ms, growth_of(small_ms, large_ms), FIRST_PICTURE_LIMIT_MS)

    def time_page(self) -> None:
        with Chromium() as browser:
            for shape in (name for name in self.shapes if name in SHAPES):
                for view in ["", *(VIEWS if SHAPES[shape].kind == "trace" else [])]:
                    self.add("page", view or "first view", shape,
                             best_of(partial(self.time_picture, browser, shape, view)))

    @contextmanager
    def own_surroundings(self) -> Iterator[None]:
        """A cache and sessions that are not the user's, and a process to attach to."""
        self.folder.mkdir()
        saved = os.environ.copy()
        os.environ["KERNTIDE_CACHE_DIR"] = str(self.folder / "cache")
        os.environ["KERNTIDE_SESSION_DIR"] = str(self.folder / "sessions")
        program = shutil.copy("/bin/sleep", self.folder / TARGET_NAME)
        with subprocess.Popen([program, "3600"]) as target:
            self.target_pid = target.pid
            try:
                yield
            finally:
                target.kill()
                os.environ.clear()
                os.environ.update(saved)
                shutil.rmtree(self.folder)

    def report(self, subject: str) -> None:
        """A row for each subject has its slowest case, and the one that grows most."""
        cases = self.cases[subject]
        name, slowest = max(cases, key=lambda case: max(case[1].small_ms, case[1].cold_ms))
        warm_ms = max(figures.small_ms for _, figures in cases)
        cold = f"; {slowest.cold_ms:.0f} ms cold" if slowest.cold_ms > warm_ms else ""
        self.results.add(f"Slowest of {len(cases)} for {subject}: {name}",
                         f"{warm_ms:.0f} ms{cold}", "", "", f"under {slowest.limit_ms:,} ms",
                         max(warm_ms, slowest.cold_ms) <= slowest.limit_ms)
        name, steepest = max(cases, key=lambda case: case[1].growth)
        if steepest.growth:
            self.results.add(f"Most growth for {subject}: {name}",
                             f"{steepest.small_ms:.0f} ms; then {steepest.large_ms:,.0f} ms", "",
                             f"{steepest.growth:.2f}x its job's", f"under {GROWTH_BEYOND_JOB}x",
                             steepest.growth <= GROWTH_BEYOND_JOB)

    def run(self) -> None:
        others = {"api": self.time_api, "engine": self.time_engine, "page": self.time_page}
        with self.own_surroundings():
            for subject in self.subjects:
                if subject in others:
                    others[subject]()
                else:
                    self.time_recipes(subject, self.kerntide, [
                        recipe for recipe in RECIPES if recipe.words.split()[0] == subject])
        for subject in self.cases:
            self.report(subject)
