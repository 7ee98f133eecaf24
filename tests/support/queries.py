"""Asks `kerntide query`."""

from support.saved_answers import FIXTURES


def query(kerntide, sql, *arguments, **options):
    """The rows, as dictionaries. A trace that is no path is one of the fixtures."""
    words = [FIXTURES / word if isinstance(word, str) and word.endswith(".tide") else word
             for word in arguments]
    return kerntide.answer("query", sql, *words, **options)["tables"]["result"]


def tuples(kerntide, sql, *arguments, **options):
    return [tuple(row.values()) for row in query(kerntide, sql, *arguments, **options)]


def record_file_service(kerntide, programs, *arguments, options=(), output="trace.tide"):
    (kerntide.folder / "small.txt").write_text("small")
    (kerntide.folder / "large.txt").write_text("large" * 100)
    return kerntide.record(programs.instrumented("providers/file_service.c"), *arguments,
                           options=["--provider", "Acme.Files", *options], output=output)
