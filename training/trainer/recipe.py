"""How a model is trained. A recipe is a small YAML file; what it leaves out has the value given here."""

from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from training.datasets.nested import load_yaml
from training.datasets.text import Unreadable
from training.examples import TrainingError

FOLDER = Path(__file__).with_name("recipes")
RECIPES = ("quick", "full")
DEFAULT_RECIPE = "quick"
LARGEST_FILE = 64_000

Chance = Annotated[float, Field(ge=0, le=1)]


class Recipe(BaseModel):
    """docs/reference/recipes.md explains each option."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # The network. A second round keeps the modules that its model already has.
    attention: Literal["cbam", "se", "none"] = "cbam"
    p2: bool = True
    coarse_levels: Literal[True, False, "auto"] = True
    lean: Literal[True, False, "auto"] = False
    super_resolution: bool = False
    blend_scores: bool = False
    pretrained: bool = True
    freeze: tuple[Annotated[int, Field(ge=0)], ...] = ()
    keep_base: bool = True
    stock_search: Literal[True, False, "auto"] = True
    fold_batch_norm: bool = False
    norm_momentum: Annotated[float, Field(gt=0, le=1)] | None = None
    box_loss: Literal["ciou", "eiou"] = "ciou"
    assigner: Literal["iou", "wasserstein"] = "iou"
    kmeans: bool = True
    class_weight: float = Field(default=0.5, gt=0, le=100)

    # What it is shown.
    frames: Literal["crops", 640, 960, 1280] = "crops"
    enlargement: Annotated[float, Field(ge=1, le=4)] | None = None
    crop: int = Field(default=192, ge=96, le=1280, multiple_of=32)
    least_sharpness: float = Field(default=0, ge=0)
    balance: Chance = 0.5
    background: Chance = 0.2
    corrected: Chance = 0.2

    mosaic: Chance = 0.5
    copy_paste: Chance = 0
    mixup: Chance = 0
    cutmix: Chance = 0
    flip: Chance = 0.5
    turn_degrees: float = Field(default=0, ge=0, le=45)
    zoom: float = Field(default=0.25, ge=0, le=1)
    shrink: float = Field(default=1, ge=0.25, le=1)
    contrast: float = Field(default=0.2, ge=0, le=0.9)
    pixelation: Chance = 0
    occlusion: Chance = 0
    new_background: Chance = 0

    # The optimiser.
    optimizer: Literal["adamw", "sgd"] = "adamw"
    base_rate: float = Field(default=0.001, gt=0, le=1)
    added_rate: float = Field(default=1, gt=0, le=100)
    momentum: float = Field(default=0.9, gt=0, lt=1)
    weight_decay: float = Field(default=0.0005, ge=0, le=1)
    batch: Annotated[int, Field(ge=1, le=256)] | None = None
    accumulation: int = Field(default=1, ge=1, le=64)
    warmup: float = Field(default=0.05, ge=0, lt=1)

    # When it ends: at whichever comes first.
    epochs: int = Field(default=150, ge=1)
    steps: Annotated[int, Field(ge=1)] | None = None
    minutes: Annotated[float, Field(gt=0)] | None = None
    checks: int = Field(default=8, ge=1)
    patience: int = Field(default=6, ge=1)
    stop_at_plateau: bool = False
    seed: int = Field(default=0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _whole_frames_are_not_enlarged(self) -> Self:
        if self.frames != "crops" and (self.enlargement or self.super_resolution):
            raise ValueError("enlargement and super_resolution need `frames: crops`")
        return self

    @model_validator(mode="after")
    def _lean_is_cut_from_trained_weights(self) -> Self:
        if self.lean is True and not self.pretrained:
            raise ValueError("`lean: true` needs `pretrained: true`")
        return self

    def but(self, **changes: Any) -> "Recipe":
        return _checked(self.model_dump() | changes, "The recipe")


def load_recipe(name_or_file: str = DEFAULT_RECIPE) -> Recipe:
    """`quick`, `full` or a file, which may start from either with `extends`. Raises TrainingError."""
    path = FOLDER / f"{name_or_file}.yaml" if name_or_file in RECIPES else Path(name_or_file)
    try:
        with path.open("rb") as file:
            options = read_options(file, path.name, "recipe", "`epochs: 150`")
    except OSError as error:
        raise TrainingError(
            f"{name_or_file} is not {' or '.join(RECIPES)}, and cannot be read as a file: {error.strerror}."
        ) from error
    if (parent := options.pop("extends", None)) is None:
        return _checked(options, path.name)
    if parent not in RECIPES:
        raise TrainingError(f"{path.name}: extends must be {' or '.join(RECIPES)}.")
    return _checked(load_recipe(parent).model_dump() | options, path.name)


def read_options(file: BinaryIO, name: str, kind: str, example: str) -> dict[str, Any]:
    """The mapping in a small YAML file of some `kind`. Raises TrainingError."""
    if len(content := file.read(LARGEST_FILE + 1)) > LARGEST_FILE:
        raise TrainingError(f"{name} is too large to be a {kind}.")
    try:
        options = load_yaml(content)
    except Unreadable as error:
        raise TrainingError(f"{name}{f', line {error.line},' if error.line else ''} is {error}.") from error
    if not isinstance(options, dict):
        raise TrainingError(f"{name} is not a {kind}: it should hold lines such as {example}.")
    return options


def _checked(options: dict[str, Any], name: str) -> Recipe:
    try:
        return Recipe.model_validate(options)
    except ValidationError as error:
        raise TrainingError(f"{name} cannot be used. {faults_of(error)}.") from error


def faults_of(error: ValidationError) -> str:
    return "; ".join(
        ": ".join([*map(str, fault["loc"]), "no such option" if fault["type"] == "extra_forbidden" else fault["msg"]])
        for fault in error.errors()
    ).replace("Value error, ", "")
