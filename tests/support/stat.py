"""Runs `kerntide stat`, and gives its answer by name."""

import json


class Counts(dict):
    """The rows of the table `counts`, by source."""

    def __init__(self, result):
        answer = json.loads(result.stdout)
        super().__init__({row["source"]: row for row in answer["tables"]["counts"]})
        self.rows = answer["tables"]["counts"]  # Groups can repeat a name.
        self.topdown = {row["pmu"]: row for row in answer["tables"].get("topdown", [])}
        self.ratios = {row["name"]: row for row in answer["tables"]["ratios"]}
        self.warnings = "\n".join(answer["warnings"])
        self.stderr = result.stderr


def stat(kerntide, sources, *command, options=(), **run_options):
    named = ["-e", sources] if sources else []
    return Counts(kerntide.run("stat", "--format", "json", *named, *options, "--", *command,
                               **run_options))
