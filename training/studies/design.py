"""A study's file: the data, the factors and the seeds, and the runs that follow from them."""

import itertools
import json
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, BinaryIO, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError, model_validator

from models.catalogue import DEFAULT_MODEL
from training.examples import TrainingError
from training.trainer.recipe import DEFAULT_RECIPE, Recipe, faults_of, read_options

MOST_RUNS = 1000
LONGEST_TITLE = 120
USUAL_BATCH, WHOLE_FRAMES_BATCH = 16, 4
# Sides in pixels: of the windows that score an epoch, and of as much of a picture as scores the finished model.
LEAST_WINDOW, LONGEST_SCORED = 128, 1280
AUGMENTATIONS = (
    *("mosaic", "copy_paste", "mixup", "cutmix", "flip", "turn_degrees", "zoom", "contrast"),
    *("pixelation", "occlusion", "new_background"),
)
SET_BY_THE_STUDY = {
    "seed": "use `seeds`",
    "steps": "every run sees `epochs` times `epoch_samples`",
    "minutes": "runs are compared at equal work, which `epochs` and `epoch_samples` set",
    "checks": "every epoch is scored",
}
_STRICT = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

FactorLevel = bool | int | float | str | None
Levels = dict[str, FactorLevel]


class Treatment(BaseModel):
    """The settings that a study has beside a recipe's."""

    model_config = _STRICT

    augmentation: bool = True
    data_share: float = Field(default=1, gt=0, le=1)
    shrink: Annotated[int, Field(ge=32)] | None = None


class Study(BaseModel):
    """docs/reference/studies.md explains each option."""

    model_config = _STRICT

    title: str = Field(default="Study", min_length=1, max_length=LONGEST_TITLE)
    dataset: str | None = None
    val: str | None = None
    people: list[str] | None = None
    collections: list[str] = []
    model: str = DEFAULT_MODEL
    recipe: str = DEFAULT_RECIPE
    fixed: Levels = {}
    factors: dict[str, Annotated[list[FactorLevel], Field(min_length=2, max_length=8)]] = Field(
        min_length=1, max_length=6
    )
    seeds: StrictInt = Field(default=3, ge=1)
    epochs: StrictInt = Field(default=12, ge=1, le=1000)
    epoch_samples: StrictInt = Field(default=512, ge=1, le=10**7)
    threshold: float = Field(default=0.25, gt=0, lt=1)
    windows: StrictInt = Field(default=64, ge=1, le=2000)
    pictures: StrictInt = Field(default=100, ge=1)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if bool(self.dataset) == bool(self.collections) or (self.collections and (self.val or self.people)):
            raise ValueError("give either `collections`, or `dataset` with its `val` and `people`")
        names = [*self.fixed, *self.factors]
        for name in names:
            if name in SET_BY_THE_STUDY:
                raise ValueError(f"a study cannot set `{name}`: {SET_BY_THE_STUDY[name]}")
        if len(set(map(_option, names))) < len(names):
            raise ValueError("an option is set twice, in `fixed` or `factors` (`image_size` is `frames`)")
        if (runs := self.seeds * math.prod(map(len, self.factors.values()))) > MOST_RUNS:
            raise ValueError(f"that is {runs:,} runs, and the most is {MOST_RUNS:,}")
        return self


@dataclass(frozen=True)
class Trial:
    """One run to do. `levels` has each factor's level, as a label. The recipe has one check an epoch."""

    levels: dict[str, str]
    recipe: Recipe
    treatment: Treatment


@dataclass(frozen=True)
class Design:
    """A study with its recipe read, so that it needs no other file to be done."""

    study: Study
    base: Recipe

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        return {name: list(map(label, levels)) for name, levels in self.study.factors.items()}

    @cached_property
    def unfolds(self) -> bool:
        """Random weights need their batch norm, so the pretrained runs keep theirs too, or two things would differ."""
        study = self.study
        asked = "fold_batch_norm" in study.fixed | study.factors
        return "pretrained" in study.factors and self.base.fold_batch_norm and not asked

    @cached_property
    def epoch_samples(self) -> int:
        """Rounded up to whole steps of every run, so that all see the same number of samples."""
        step = math.lcm(*(_step(recipe) for _, recipe, _ in self._cells))
        return math.ceil(self.study.epoch_samples / step) * step

    @cached_property
    def trials(self) -> list[Trial]:
        """Seed by seed, so that an unfinished study is still balanced. Raises TrainingError."""
        trials = []
        for seed, (levels, recipe, treatment) in itertools.product(range(self.study.seeds), self._cells):
            steps = recipe.epochs * self.epoch_samples // _step(recipe)
            trials.append(Trial(levels, recipe.but(seed=seed, steps=steps, checks=recipe.epochs), treatment))
        return trials

    @cached_property
    def _batch(self) -> int:
        """Of every run, unless the study sets it. A batch that suits crops is far too large for whole frames."""
        asked = {name: [level] for name, level in self.study.fixed.items()} | self.study.factors
        sizes = {size for name, levels in asked.items() if _option(name) == "frames" for size in levels}
        return WHOLE_FRAMES_BATCH if sizes - {"crops"} else self.base.batch or USUAL_BATCH

    @cached_property
    def _cells(self) -> list[tuple[dict[str, str], Recipe, Treatment]]:
        factors = self.study.factors
        cells: dict[tuple[Recipe, Treatment], dict[str, str]] = {}
        for values in itertools.product(*factors.values()):
            levels = dict(zip(factors, map(label, values), strict=True))
            settings = self._settings(self.study.fixed | dict(zip(factors, values, strict=True)))
            if settings in cells:
                raise TrainingError(f"{described(cells[settings])} and {described(levels)} are the same training.")
            cells[settings] = levels
        return [(levels, *settings) for settings, levels in cells.items()]

    def _settings(self, asked: Levels) -> tuple[Recipe, Treatment]:
        options = {_option(name): None if _means_none(name, value) else value for name, value in asked.items()}
        try:
            own = {name: options.pop(name) for name in Treatment.model_fields if name in options}
            treatment = Treatment.model_validate(own)
        except ValidationError as error:
            raise TrainingError(f"The study cannot be used. {faults_of(error)}.") from error
        usual: dict[str, Any] = {"minutes": None, "epochs": self.study.epochs, "patience": 10**6}
        usual |= {"batch": self._batch} | ({"fold_batch_norm": False} if self.unfolds else {})
        plain = {} if treatment.augmentation else dict.fromkeys(AUGMENTATIONS, 0)
        if (recipe := self.base.but(**usual | options | plain)).batch is None:
            raise TrainingError("A study needs a number for `batch`, so that its runs see the same samples.")
        return recipe, treatment


def read_study(file: BinaryIO, name: str) -> Study:
    """`name` is the file's. Raises TrainingError."""
    options = read_options(file, name, "study", "`dataset:` and `factors:`")
    return checked_study({"title": name.rsplit(".", 1)[0][:LONGEST_TITLE]} | options, name)


def checked_study(options: dict[str, Any], name: str = "The study") -> Study:
    try:
        return Study.model_validate(options)
    except ValidationError as error:
        raise TrainingError(f"{name} cannot be used. {faults_of(error)}.") from error


def label(level: FactorLevel) -> str:
    if isinstance(level, bool):
        return "on" if level else "off"
    return "none" if level is None else level if isinstance(level, str) else json.dumps(level)


def described(levels: dict[str, str]) -> str:
    return ", ".join(f"{name} {level}" for name, level in levels.items())


def _option(name: str) -> str:
    return "frames" if name == "image_size" else name


def _means_none(name: str, value: FactorLevel) -> bool:
    """YAML reads `none` as text, and `off` as false."""
    return name in ("shrink", "enlargement") and (value == "none" or value is False)


def _step(recipe: Recipe) -> int:
    return (recipe.batch or USUAL_BATCH) * recipe.accumulation
