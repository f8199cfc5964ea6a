"""The dashboard's pages, which show the reports of `evaluation.reports`.

To add a tab, write its view in views.py and its template in templates/dashboard/. Then list it in
`PAGES` in page.py, in `evaluation/urls.py`, and with its query parameters in
`saliency_web/server/page_queries.py`.

- views.py: the Ranking, Curves, Sensitivity and MOS tabs.
- explorer.py: the Explorer tab. Papers and Publish are in `papers` and `snapshots`.
- page.py: what all tabs share, from reading the query to waiting for the worker.
"""
