"""What the reviewer is told about learning: one line."""

from storage.queries import learning
from storage.store import Store
from workflows import model_choice
from workflows.learn import rounds
from workflows.review.views import JsonObject


def of(store: Store, collection_id: int) -> JsonObject:
    """`line` is None where there is nothing to say. While `busy`, more crops may come."""
    with store.db.read() as db:
        earlier = rounds.of_collection(db, collection_id)
        search = rounds.latest_search(db, collection_id)
        finds = (search.result or {}).get("finds", 0) if search else 0
        judged = sum(learning.count_judged(db, collection_id).values()) if finds else 0
    is_searching = bool(search and search.state == "waiting")
    if not earlier:
        return {"line": None, "busy": is_searching}
    last, choice = earlier[-1], model_choice.choices(store).get(collection_id)
    verdicts, in_use = f"your {last.verdicts:,} verdicts", choice and choice.name
    if last.is_running:
        line = f"Learning from {verdicts}…"
    elif last.error:
        line = f"Nothing could be learned from {verdicts}. {last.error}"
    elif not last.model:
        line = f"What was learned from {verdicts} did not improve the model, so {in_use} stays in use."
    else:
        # The count is news only until about that many more have been judged.
        news = f": {finds:,} more to look at" if finds and (is_searching or judged < last.verdicts + 2 * finds) else ""
        progress = f" Searching again, {search.share:.0%} done." if search and is_searching else ""
        if search and search.error and search.error not in rounds.STOPPED:
            progress = f" The footage could not be searched again. {search.error}"
        line = f"Learned from {verdicts}{news}.{progress} Model: {in_use}."
    return {"line": line, "busy": last.is_running or is_searching}
