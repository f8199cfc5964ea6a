"""What several machines share: PostgreSQL, Redis and an S3 store."""
