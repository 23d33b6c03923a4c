"""`tinyspot import`."""

import math
import sys
from argparse import Namespace

from base.errors import BadRequest
from cli.bar import task_bar
from cli.status import DONE, PARTLY_DONE
from storage.store import Store
from workflows.exchange import importing, overlap, summary
from workflows.names import checked_name, printable

TO_REPLACE = "To replace them in every collection, add --replace-confirmed."


def run(options: Namespace) -> int:
    store = Store(only_to_read=options.dry_run)
    with importing.open_dataset(store, options.dataset, options.format) as dataset:
        found = summary.found_in(dataset)
        people = options.people or found.likely_people
        print(found.headline, *summary.classes(found, people), *found.notes, sep="\n")
        for problem in found.problems:
            print(problem, file=sys.stderr)
        try:
            importing.check_people(dataset, people)
        except BadRequest as error:
            raise BadRequest(f"{error} Name each with --people CLASS.") from error
        described = {"format": dataset.format, "pictures": len(dataset.pictures), "classes": found.counts}
        described |= {"people_classes": people, "notes": found.notes, "problems": found.problems}
        if options.dry_run:
            with task_bar() as report:
                effect = overlap.ImportEffect(overlap.survey(store, dataset, report), people)
            if effect.confirmed:
                fate = "replaced." if options.replace_confirmed else f"kept. {TO_REPLACE}"
                print(f"{effect.conflict()} They would be {fate}")
            for note in effect.notes(options.verified):
                print(note)
            options.output.write(**described, stored=None, conflicts=effect.confirmed)
            return PARTLY_DONE if found.problems else DONE
        with task_bar() as report:
            collection = options.collection or dataset.name
            limit = math.inf if options.replace_confirmed else None
            done = importing.store_dataset(store, dataset, collection, people, options.verified, report, None, limit)
    for refusal in (refusals := [printable(str(problem)) for problem in done.problems]):
        print(refusal, file=sys.stderr)
    print(*summary.stored(done), sep="\n")
    if done.effect.confirmed and not done.replaced:
        print("To replace the kept labels in every collection, import it again with --replace-confirmed.")
    stored = {"pictures": len(done.frame_ids), "people": done.people, "complete": done.complete}
    described |= {"problems": found.problems + refusals, "stored": {"collection": checked_name(collection), **stored}}
    options.output.write(**described, conflicts=done.effect.confirmed)
    return PARTLY_DONE if found.problems or done.problems else DONE
