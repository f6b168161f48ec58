"""`course compare`: several runs and baselines as a table, a plot and a CSV file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from classroom.projects import baselines, reports
from classroom.text import as_cell
from course import agents, show, stats
from course.errors import CourseError
from course.runs.files import replacing, write_bytes


class Run(NamedTuple):
    name: str
    record: dict[str, Any]
    seeds: dict[int, dict[str, Any]]  # the notes of each

    @property
    def tests(self) -> list[float]:
        return [*reports.test_returns(self.seeds).values()]

    @property
    def steps(self) -> list[int]:
        return sorted({notes["step"] for notes in self.seeds.values()})

    @property
    def options(self) -> dict[str, Any]:
        """The hyperparameters, and the other options that a student may want to compare."""
        record = self.record
        arguments = {f"env-arg {name}": text for name, text in record.get("env_args", {}).items()}
        others = {"env": record["env"], "frame-stack": record.get("frame_stack", 1)}
        return others | arguments | record["config"]


def compare(
    folders: Sequence[Path],
    out: Path,
    policies: Sequence[str] = (),
    csv: Path | None = None,
    source: str | None = None,
) -> str:
    """Write the plot and any CSV file, and give the table as text. `policies` are baselines."""
    runs = [Run(str(folder), *agents.read(folder)) for folder in dict.fromkeys(folders)]
    remarks = [f"{run.name}: {reports.UNEQUAL}" for run in runs if len(run.steps) > 1]
    levels = {}
    if _share_a_test(runs):
        levels["random"] = float(np.mean(runs[0].record["random_returns"]))
    elif policies:
        raise CourseError("These runs' environments may differ, so they can't share a baseline.")
    else:
        remarks.append("These runs' environments may differ, so their returns may not compare.")
    for name in policies:
        levels[name] = baselines.mean_return(name, agents.run_folder(folders[0]), source)

    table = _table(runs, {name: levels[name] for name in policies})
    _plot(runs, levels, out)
    if csv:
        write_bytes(csv, _as_csv(table).encode("utf-8-sig"))  # so that Excel reads it as UTF-8
    legend = "Returns are means over seeds. From low to high is the test's 95% confidence interval."
    return "\n".join([_as_text(table), legend, *remarks])


def _share_a_test(runs: list[Run]) -> bool:
    # With --eval-env the digest also covers the training's environment, which may well differ.
    has_two = any(run.record.get("eval_env") for run in runs)
    content = "random_returns" if has_two else "the environment's code"

    def test_of(record: dict[str, Any]) -> list[Any]:
        name = record.get("eval_env") or record["env"]
        return [name, record.get("env_args", {}), record["max_episode_steps"], record[content]]

    return all(test_of(run.record) == test_of(runs[0].record) for run in runs)


def _table(runs: list[Run], policies: dict[str, float]) -> pd.DataFrame:
    rows = []
    for run in runs:
        row = {"run": run.name, "algo": run.record["algo"], "seeds": len(run.seeds)}
        row["steps"] = run.steps[0] if len(run.steps) == 1 else " or ".join(map(str, run.steps))
        row["validation"] = np.mean([notes["validation_return"] for notes in run.seeds.values()])
        test = stats.mean_interval(run.tests) if run.tests else [np.nan] * 3
        row |= dict(zip(("test", "low", "high"), test, strict=True))
        row["random"] = np.mean(run.record["random_returns"])
        for name, value in run.options.items():
            # An algorithm that lacks a hyperparameter is no difference, and a missing argument is.
            absent = None if name.startswith("env-arg") else value
            if any(other.options.get(name, absent) != value for other in runs):
                row[name] = str(value) if isinstance(value, list) else value
        rows.append(row)
    rows += [{"run": name, "algo": "baseline", "test": mean} for name, mean in policies.items()]
    return pd.DataFrame(rows, dtype=object)


def _as_text(table: pd.DataFrame) -> str:
    def shown(cell: Any) -> str:
        return "-" if pd.isna(cell) else f"{cell:.4g}" if isinstance(cell, float) else str(cell)

    return table.map(shown).to_string(index=False)


def _as_csv(table: pd.DataFrame) -> str:
    def written(cell: Any) -> str:
        return "" if pd.isna(cell) else as_cell(cell) if isinstance(cell, str) else str(cell)

    return table.map(written).to_csv(index=False)


def _plot(runs: list[Run], levels: dict[str, float], out: Path) -> None:
    show.use_style()
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    training, validation, test = figure.subplots(1, 3)
    for place, run in enumerate(runs):
        colour = f"C{place}"
        style = {"color": colour, "linestyle": ("-", "--", "-.")[place % 3]}
        _draw_curves(training, run, "curve", style)
        _draw_curves(validation, run, "validation_curve", style)
        if run.tests:
            mean, *interval = stats.mean_interval(run.tests)
            test.plot(interval, [place] * 2, colour, linewidth=8, alpha=0.3, solid_capstyle="butt")
            test.plot(run.tests, [place] * len(run.tests), ".", color=colour)
            test.plot(mean, place, "|", color=colour, markersize=18)
    show.baselines(validation, {_short(name): level for name, level in levels.items()})
    rules = dict([*levels.items()][1:])  # random play lies so far off that it would hide the rest
    for place, level in enumerate(rules.values(), len(runs)):
        test.plot(level, place, "|", color="0.35", markersize=18)

    for axes, title in ((training, "Training"), (validation, "Validation")):
        axes.set(title=f"{title}: mean and range of seeds", ylabel="return", xlim=0)
        axes.set_xlabel("environment steps")
    names = [_short(name) for name in (*(run.name for run in runs), *rules)]
    test.set(title="Test: mean and 95% interval", xlabel="return; a dot is a seed")
    test.set_yticks(range(len(names)), names, parse_math=False)
    test.set_ylim(len(names) - 0.5, -0.5)
    lines = {line.get_label(): line for line in (*training.lines, *validation.lines)}
    legend = figure.legend(lines.values(), lines, loc="outside lower center", ncols=4)
    for label in legend.get_texts():
        label.set_parse_math(False)
    with replacing(out) as file:
        figure.savefig(file, format=out.suffix[1:], dpi=150)


def _draw_curves(axes: Axes, run: Run, key: str, style: dict[str, Any]) -> None:
    """A short run may have ended no episode, and a policy of format 1 has no validation curve."""
    curves = [notes[key] for notes in run.seeds.values() if notes.get(key)]
    if curves:
        histories = [pd.DataFrame(curve, columns=["step", "return"]) for curve in curves]
        marker = "." if len(curves[0]) == 1 else ""
        show.seed_band(axes, histories, "return", _short(run.name), marker=marker, **style)


def _short(name: str) -> str:
    return name if len(name) <= 32 else f"{name[:8]}…{name[-23:]}"
