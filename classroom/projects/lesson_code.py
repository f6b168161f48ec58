"""The notebook's code that a training runs: the worked lesson's, or a student's workbook."""

import ast
import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course import paths
from course.errors import CourseError

if TYPE_CHECKING:
    from classroom.program import Program


def worked_cells(path: Path) -> list[str]:
    """Read as plain JSON, since importing nbformat takes longer than all the checks of options."""
    cells, tags = json.loads(path.read_bytes())["cells"], {"parameters", "export"}
    return ["".join(x["source"]) for x in cells if tags & set(x["metadata"].get("tags", ()))]


class LessonCode:
    """It can be sent to a worker. Without a workbook it is quick to make, and imports little."""

    def __init__(self, lesson: str, workbook: Path | None = None) -> None:
        self._lesson, self._worked = lesson, worked_cells(paths.NOTEBOOKS / f"{lesson}.ipynb")
        self._program: Program | None = None
        # The worked code always counts, since it stands in for exercises that are not attempted.
        self.cells = list(self._worked)
        if workbook:
            from classroom import program, statements

            own = program.read(workbook / f"{lesson}.ipynb" if workbook.is_dir() else workbook)
            if own.lesson != lesson:
                raise CourseError(
                    f"{workbook} is not the workbook of {lesson}, which has this algorithm."
                )
            self._program = own
            self.cells += [statements.python_of(cell.source) for cell in own.essential]

    def config_defaults(self) -> dict[str, Any]:
        """The fields of `Config`, without running a cell. A default that is computed is None."""
        try:
            statements = [each for cell in self.cells for each in ast.parse(cell).body]
        except SyntaxError as error:
            line = (error.text or "").strip()
            raise CourseError(f"The notebook has a syntax error in `{line}`.") from None
        configs = [x for x in statements if isinstance(x, ast.ClassDef) and x.name == "Config"]
        defaults: dict[str, Any] = {}
        for field in (each for config in configs for each in config.body):
            match field:
                case ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                    defaults[name] = None
                    with suppress(ValueError):
                        defaults[name] = ast.literal_eval(value)
        return defaults

    def run(self) -> Any:
        """What the cells define, as a module. This starts TensorFlow."""
        if not self._program:
            from course import lessons

            return lessons.module_of(self._worked, self._lesson)
        from classroom import shell
        from course.checks import answers

        answers.check_at_once = False
        return shell.module_of(self._program)
