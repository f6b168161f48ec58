"""An error in a student's environment or policy, shown with their own lines and none of ours."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from classroom.projects.files import OUR_PACKAGES
from course import paths
from course.errors import CourseError
from course.runs import code


class StudentError(CourseError):
    """The student's code raised an error."""


@contextmanager
def explained(what: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise explanation(error, what) from None


def explanation(error: BaseException, what: str) -> CourseError:
    """`what` begins the message, and says when the error was raised."""
    frames = [each for each in traceback.extract_tb(error.__traceback__) if _is_theirs(each)]
    own = [frame for frame in frames if not code.is_library(frame.filename)]
    if isinstance(error, CourseError) and not own:
        return error
    # An environment that is installed has no lines outside the libraries.
    own = own or [frame for frame in frames if frame.name in ("__init__", "reset", "step")][-1:]
    lines = traceback.format_list(own) + traceback.format_exception_only(error)
    return StudentError(f"{what}:\n{''.join(lines).rstrip()}")


def _is_theirs(frame: traceback.FrameSummary) -> bool:
    path = Path(frame.filename)
    return path.suffix == ".py" and not any(
        map(path.is_relative_to, [paths.PACKAGE, *OUR_PACKAGES])
    )
