"""Learning while the user reviews: a collection's verdicts train its model in the background.

1. `schedule` begins a round once enough is judged, and another as the verdicts grow, for as long as that pays.
2. `training_round` trains on the half-checked frames that `examples` gathers, and adopts the network if it does better
   on the verdicts that were held out.
3. `search` and `search_task` have that model go over the collection's footage again.

Both are tasks with a process of their own, which gives way to all other work. `status` tells the reviewer.
"""
