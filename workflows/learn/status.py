"""What the reviewer is told about learning: one line."""

from storage.queries import learning
from storage.queries.models import is_learned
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
    choice = model_choice.choices(store).get(collection_id)
    in_use = choice and choice.name
    if not earlier:
        kept = f"Model: {in_use}, learned from earlier verdicts." if in_use and is_learned(in_use) else None
        return {"line": kept, "busy": is_searching}
    last = earlier[-1]
    verdicts = f"your {last.verdicts:,} verdicts"
    if last.is_running:
        # In tenths, since a screen reader says each change.
        tenths = int(last.share * 10)
        line = f"Learning from {verdicts}…" + (f" {tenths}0% done." if tenths else "")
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
