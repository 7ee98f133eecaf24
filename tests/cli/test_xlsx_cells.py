"""Each kind of value comes back from a workbook's cell as it went in."""

import pytest

from support.saved_answers import FIXTURES

openpyxl = pytest.importorskip("openpyxl", reason="needs openpyxl, which scripts/test installs")

VALUES = [None, "a<b>&amp;]]>", None, None, " padded ", "é€", -7, 0.125, 1 / 3, -2.5e-9, 1e300,
          *range(700), None, 123456789012345]


def test_values_keep_their_columns_across_gaps(kerntide):
    columns = ", ".join(f"{'NULL' if value is None else repr(value)} AS c{index}"
                        for index, value in enumerate(VALUES))
    kerntide.run("query", f"SELECT {columns}", FIXTURES / "functions.tide", "-o", "book.xlsx")
    _, row = openpyxl.load_workbook(kerntide.folder / "book.xlsx")["result"].values
    assert list(row) == VALUES
