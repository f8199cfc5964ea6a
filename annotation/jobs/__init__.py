"""Background jobs. huey queues and runs them, and a `Job` row records each one's state.

- `kinds`: the `job_handler` decorator, and queueing a job. Start here to add one.
- `progress`: what a handler is given, to report progress and to call code in a subprocess.
- `queues`: the huey queues, and which worker process serves each.
- `consumer`: a worker process, made of huey's consumers and one periodic task.
- `worker`: claiming one job, running its handler and recording how it ended.
- `claims`: which worker holds a job or a scene, and the heartbeat that shows it is alive.
- `recovery`: queueing again the jobs of workers that died.
- `api`: listing, retrying and dismissing jobs.
"""
