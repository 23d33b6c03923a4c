from models.weights import fetch
from tests.support.painted import painted_example
from training.trainer.recipe import load_recipe
from training.trainer.run import train


def test_training_stops_once_a_planted_plateau_is_plain(weights_folder, tmp_path):
    recipe = load_recipe().but(crop=96, batch=1, steps=40, checks=40, patience=40, minutes=None, stop_at_plateau=True)
    start = fetch(str(weights_folder / "yolo11n.pt"))

    def judge(model, plan, check):
        return min(check / 4, 1) / 2

    outcome = train([painted_example(0)], [], recipe, start, tmp_path / "a.pt", tmp_path, None, lambda _: None, judge)
    assert outcome.stopped_early
    assert 4 < outcome.steps <= 8
