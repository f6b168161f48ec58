"""The grader gives the verdicts that the student saw."""

from pathlib import Path

import harmless_edits
import pytest
import submissions
from nbformat.v4 import new_code_cell
from submissions import RIGHT, graded, save, small_workbook, statuses

from classroom import program, shell
from course.checks import answers
from course.errors import CourseError

CASES = sorted(Path(submissions.__file__).with_name("cases").glob("*.ipynb"))
DECORATOR = 'from course.checks import answer\n@answer("00_start_here", "discounted_return")\n'
USES_ONE = DECORATOR + RIGHT.replace("return sum", "return ONE * sum")


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_answers_that_pass_in_ipython_pass(path, caplog, recwarn):
    report = graded(path)
    passed = [name for name, status in statuses(report).items() if status == "passed"]
    assert passed == ["discounted_return", "q_learning_target"] and report.errors == []
    assert not caplog.records and not [w for w in recwarn if "nbformat" in w.filename]


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        (["ONE = 1", USES_ONE, "ONE = 2"], "passed"),
        ([USES_ONE, "ONE = 1"], "passed"),
        (["%time ONE = 1", USES_ONE], "passed"),
        (["%%capture\nONE = 1", USES_ONE], "passed"),
        (["%%time\nage = int(input())\nONE = 1", USES_ONE], "passed"),
        (["ONE = 1\n1 / 0\nONE = 2", USES_ONE], "passed"),
        ([DECORATOR + RIGHT.replace("discounted_return", "renamed")], "passed"),
        ([DECORATOR.replace("@", "@cache\n@") + RIGHT], "passed"),
        (["ONE = 2", USES_ONE, "ONE = 1"], "failed"),
        (["1 / 0\n" + DECORATOR + RIGHT], "failed"),
        (["discounted_return = lessons.load('00').discounted_return"], "not attempted"),
        (["discounted_return = partial(lessons.load('00').discounted_return)"], "not attempted"),
    ],
)
def test_cells_mean_what_they_mean_in_ipython(cells, status, tmp_path):
    imports = "from functools import cache, partial\nfrom course import lessons"
    report = graded(save(small_workbook(imports, *cells), tmp_path / "a.ipynb"))
    assert report.verdicts["discounted_return"].status == status


def test_commands_are_skipped_with_a_note(tmp_path):
    mark = tmp_path / "ran"
    cells = [f"!touch {mark}\n%pip install x\nx = !touch {mark}", f"%%bash\ntouch {mark}"]
    report = graded(save(small_workbook(*cells, "pip install y"), tmp_path / "a.ipynb"))
    assert "cell 1: skipped the command `pip install x`" in report.notes and len(report.notes) == 4
    assert report.errors == [] and not mark.exists()


def test_a_cell_of_the_lesson_that_draws_or_trains_runs_only_if_an_answer_needs_it(tmp_path):
    notebook = submissions.blank("00")
    source = RIGHT.replace("return sum", "return 0 * shortest[0] + sum")
    submissions.write_answer(notebook, "discounted_return", source)
    notebook.cells.append(new_code_cell("mine = train(run, 'mine', 0, 10**9, Config())"))
    path = save(harmless_edits.stripped(notebook), tmp_path / "a.ipynb")
    optional = [cell.source for cell in program.read(path).cells if cell.is_optional]
    assert len(optional) == 1 and "shortest = " in optional[0]
    report = graded(path)
    assert report.verdicts["discounted_return"].status == "passed" and report.errors == []


def test_an_answer_above_its_untouched_stub_counts(tmp_path):
    notebook = submissions.blank("00")
    notebook.cells.insert(0, new_code_cell(RIGHT))
    assert statuses(graded(save(notebook, tmp_path / "a.ipynb")))["discounted_return"] == "passed"


def test_the_worked_solution_is_recognised_whatever_its_comments_and_layout(tmp_path):
    solution = answers.lesson_named("00_start_here").exercises["sarsa_target"].solution
    body = solution.split('"""')[-1].replace(" + ", "+")
    copied = f"def sarsa_target(reward, next_values, next_action, terminated, gamma):  # mine{body}"
    report = graded(save(small_workbook(RIGHT, copied), tmp_path / "a.ipynb"))
    assert report.same_as_worked == ["sarsa_target"]
    assert report.verdicts["sarsa_target"].status == "passed"


def test_a_training_gets_the_cells_that_its_code_needs_and_no_experiment(tmp_path, monkeypatch):
    monkeypatch.setattr(answers, "check_at_once", False)
    answer = "%%time\n" + DECORATOR + RIGHT.replace("return sum", "return len(ONE) * sum")
    cells = ["ONE = []", "ONE.append(float(1))", answer, "1 / 0", "GAMMA = 0.5"]
    lesson = shell.module_of(program.read(save(small_workbook(*cells), tmp_path / "a.ipynb")))
    assert lesson.discounted_return([0, 8], lesson.GAMMA) == 4 and lesson.td_update.is_fallback
    with pytest.raises(CourseError, match="cell 1 of the workbook raised ZeroDivisionError"):
        shell.module_of(program.read(save(small_workbook(f"1 / 0\n{RIGHT}"), tmp_path / "a.ipynb")))


def test_a_notebook_past_the_limits_is_refused(tmp_path):
    with pytest.raises(CourseError, match="more than 2,000 cells"):
        program.read(save(small_workbook("#" * 1_000_001), tmp_path / "a.ipynb"))


def test_a_released_workbook_is_trained_with_todays_loop_and_its_own_answers(tmp_path):
    path = save(submissions.released("08_sac_locomotion"), tmp_path / "mine.ipynb")
    as_it_is, updated = (program.read(path, update=each).cells for each in (False, True))
    assert not any("stop_at" in cell.source for cell in as_it_is)
    assert any("stop_at" in cell.source and "train" in cell.functions for cell in updated)
    own = [[cell.source for cell in cells if cell.decorated] for cells in (as_it_is, updated)]
    assert own[0] == own[1] and len(own[0]) > 10
