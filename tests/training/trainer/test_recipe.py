import pytest

from training.examples import TrainingError
from training.trainer.recipe import RECIPES, load_recipe


@pytest.mark.parametrize("name", RECIPES)
def test_both_recipes_train_the_optimized_network_from_pretrained_weights(name):
    recipe = load_recipe(name)
    assert (recipe.attention, recipe.p2, recipe.pretrained, recipe.accumulation) == ("cbam", True, True, 1)


def test_full_has_the_published_schedule():
    full = load_recipe("full")
    assert (150 <= full.epochs <= 200, full.base_rate, full.minutes) == (True, 0.001, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_extends_a_recipe(tmp_path, encoding):
    (tmp_path / "mine.yaml").write_text("extends: full\r\nbase_rate: 5e-4\r\nattention: se\r\n", encoding=encoding)
    assert load_recipe(str(tmp_path / "mine.yaml")) == load_recipe("full").but(base_rate=0.0005, attention="se")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epoch: 3", "epoch: no such option"),
        ("mosaic: 2", "mosaic: Input should be less than or equal to 1"),
        ("base_rate: .nan", "base_rate"),
        ("frames: 640\nenlargement: 2", "need `frames: crops`"),
        ("extends: mine.yaml", "extends must be quick or full"),
        ("", "not a recipe"),
        ("a: [", "not valid YAML"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_recipe_is_refused_with_the_cause(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(TrainingError, match=cause):
        load_recipe(str(tmp_path / "mine.yaml"))
