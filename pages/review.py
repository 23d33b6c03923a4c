from web.components import mount, status_bar
from web.screens import filters, review

link = review.linked_box()
collection = filters.one_collection()
filters.purpose(collection)
status_bar(collection)
wanted = filters.review_filter(collection)
mount("review/workbench", filter=wanted, order=review.order(), link=link, **review.scores(collection))
