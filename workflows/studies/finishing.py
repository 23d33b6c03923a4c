"""Analyse a study's runs, and write its results and its report."""

from collections.abc import Sequence
from pathlib import Path

from training.studies.analysis import analyse
from training.studies.design import Design
from training.studies.runs import StudyRun
from workflows.labelled.material import Material
from workflows.names import printable
from workflows.studies import results
from workflows.studies.report import report


def finish(folder: Path, design: Design, model: str, material: Material, runs: Sequence[StudyRun]) -> None:
    sizes, findings = material.sizes(), analyse(design.levels, runs)
    notes, problems = (list(map(printable, lines)) for lines in (material.notes, material.problems))
    made = results.Results(design, model, sizes["train"], sizes["val"], notes, problems, list(runs), findings)
    (folder / results.FILE).write_bytes(results.as_json(made))
    (folder / results.REPORT).write_text(report(made), encoding="utf-8")
