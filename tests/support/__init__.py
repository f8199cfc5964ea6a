"""What several test files share.

- In this process: `client` (the API), `fixtures`, `rooms` (small scenes), and helpers for one
  feature each: `answer_files`, `answers`, `archives`, `identities`, `reports`, `viewers`.
- Every route of the site: `route_fixtures`, `fuzzing_hooks`.
- In other processes: `server` (the site), `services` (PostgreSQL, Redis, S3), `proxy` (nginx),
  `browser`, `erasing`.
- The project stored in tests/stored/: `sample_project`, `sample_site`, `description`.
- Methods made for tests: `failing_methods`, `leak_detecting_method`, `waiting_method`.
- `definitions` computes the metrics independently; `second_pass` repeats tests on PostgreSQL.
"""
