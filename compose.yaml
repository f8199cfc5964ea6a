# The site on PostgreSQL and Redis, with further workers: see docs/deployment.md.
name: saliency-web

x-saliency: &saliency
  build: .
  init: true
  restart: unless-stopped
  environment:
    SALIENCY_PUBLIC_URL: ${SALIENCY_PUBLIC_URL:-http://localhost:8000}
    DATABASE_URL: postgresql://saliency:${POSTGRES_PASSWORD:?put one in .env}@postgres/saliency
    SALIENCY_REDIS_URL: redis://redis/0
    SALIENCY_STORE_URL: ${SALIENCY_STORE_URL:-}
  volumes:
    - data:/data

services:
  site:
    <<: *saliency
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 2m

  worker:
    <<: *saliency
    command: [worker]
    depends_on:
      site: { condition: service_healthy }

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: saliency
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, saliency]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  database:
