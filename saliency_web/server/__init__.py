"""What `serve` runs: the HTTP server, the middleware and the worker processes.

- `startup`: preparing the data folder and the database.
- `http` and `wsgi`: the waitress server and the application that it serves.
- `workers`: starting the worker processes, and replacing those that end.
- `middleware`, `page_queries` and `proxy`: checks and changes to every request and response.
- `health`: `/healthz`, and answering 503 during an outage.
- `logs`: keeping secrets out of the log.
"""
