import json
import zipfile

from models.notes import TUNING, add_note
from models.tuning import Tuning, read_tuning
from models.weights import ModelError, Weights
from tests.fuzz import mutation
from training.examples import TrainingError
from training.trainer.recipe import load_recipe

RECIPE = "extends: quick\nepochs: &a 3\nsteps: *a\nattention: 'se'\np2: false\nbase_rate: 1.0e-3\n<<: {crop: 192}\n"
NOTE = Tuning(network="optimized", enlargement=2, largest_px=40).model_dump()


def test_recipes(fuzz, tmp_path):
    def attempt(rng):
        damaged = (
            mutation.of_text(rng, RECIPE).encode() if rng.random() < 0.8 else mutation.of_bytes(rng, RECIPE.encode())
        )
        (tmp_path / "recipe.yaml").write_bytes(damaged)
        json.dumps(load_recipe(str(tmp_path / "recipe.yaml")).model_dump(), allow_nan=False)

    fuzz(attempt, 200, TrainingError)


def test_notes_in_checkpoints(fuzz, tmp_path):
    path = tmp_path / "model.pt"

    def attempt(rng):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(zipfile.ZipInfo("model/data.pkl"), "")
        add_note(path, TUNING, json.dumps(mutation.of_json(rng, NOTE) if (in_note := rng.random() < 0.5) else NOTE))
        if not in_note:
            path.write_bytes(mutation.of_bytes(rng, path.read_bytes()))
        if tuning := read_tuning(Weights("model", path, "")):
            assert 0 < tuning.scale((640, 480)) <= 4

    fuzz(attempt, 200, ModelError)
