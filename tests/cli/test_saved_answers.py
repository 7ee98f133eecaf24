"""Every reading command keeps its columns and figures. It may gain columns and tables."""

import pytest

from support import saved_answers


@pytest.mark.parametrize("fixture", sorted(saved_answers.FIXTURES.glob("*.tide")),
                         ids=lambda path: path.stem)
def test_each_question_gets_the_answer_that_it_had(fixture):
    for saved in saved_answers.load(fixture):
        question = " ".join(saved["question"])
        answer = saved_answers.ask(saved["question"])
        assert answer["status"] == saved["status"], question
        for name, old_rows in saved["tables"].items():
            new_rows = answer["tables"][name]
            assert len(new_rows) == len(old_rows), f"{question}: {name}"
            for old, new in zip(old_rows, new_rows):
                assert {column: new[column] for column in old} == old, f"{question}: {name}"
