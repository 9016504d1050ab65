# Airflow on the Celery executor, and `dishlens serve`. `make .env` writes the secrets; see docs/operations.md.
name: dishlens

x-service: &service
  restart: unless-stopped
  logging:  # Docker's default keeps every line for good.
    driver: local
    options: {max-size: 10m, max-file: "3"}

# A variable without a value is passed on from the shell or .env, and stays unset if neither has it.
x-outside: &outside
  DISHLENS_WORKSPACE: /workspace
  # Containers without the GPU must name its preset too, or their commands would look for other models.
  DISHLENS_PRESET: ${COMPOSE_PROFILES:+gpu}
  HF_TOKEN:
  HF_ENDPOINT:
  HTTP_PROXY:
  HTTPS_PROXY:
  http_proxy:
  https_proxy:
  NO_PROXY: &direct 127.0.0.1,localhost,${MAIN_HOST:-api-server},${NO_PROXY:-localhost},${no_proxy:-localhost}
  no_proxy: *direct
  SSL_CERT_FILE:
  REQUESTS_CA_BUNDLE: ${SSL_CERT_FILE:-}

x-dishlens: &dishlens
  <<: *service
  build: .
  init: true
  user: ${OWNER:?run make .env}
  volumes:
    - type: bind
      source: ${DISHLENS_WORKSPACE:-./workspace}
      target: /workspace
      bind: {create_host_path: false}  # Docker would create it for root.
    - type: bind
      source: ${SSL_CERT_FILE:-/dev/null}
      target: ${SSL_CERT_FILE:-/run/no-certificates}
      read_only: true

x-airflow: &airflow
  <<: *dishlens
  tmpfs: ["/airflow:mode=1777,size=64m"]  # So that no pid file outlives its process. It is memory, so no log goes there.
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  environment: &environment
    <<: *outside
    DISHLENS_WEBHOOKS:
    DISHLENS_TASKS_AT_ONCE: ${CPU_WORKERS:-2}
    AIRFLOW_HOME: /airflow
    AIRFLOW__CORE__EXECUTOR: CeleryExecutor
    # MAIN_HOST is set only on the other machines, which run just a worker.
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${POSTGRES_PASSWORD:?run make .env}@${MAIN_HOST:-postgres}:${POSTGRES_PORT:-5432}/airflow
    AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?run make .env}@${MAIN_HOST:-redis}:${REDIS_PORT:-6379}/0
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://${MAIN_HOST:-api-server}:${AIRFLOW_PORT:-8080}/execution/
    AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?run make .env}
    AIRFLOW__API__SECRET_KEY: ${API_SECRET:?run make .env}
    AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?run make .env}
    AIRFLOW_CONN_SMTP_DEFAULT: ${AIRFLOW_CONN_SMTP_DEFAULT:-}
    # Task logs lie in the workspace, where the web UI reads them, so no worker has to serve them.
    AIRFLOW__LOGGING__BASE_LOG_FOLDER: /workspace/airflow/logs
    AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY: /workspace/airflow/logs/dag_processor
    # A model may wait for hours behind others. By default, Airflow gives up on a task after minutes in the queue.
    AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT: "259200"

x-health: &health  # Without `start_interval`, which Docker Engine refuses before version 25.
  interval: 30s
  timeout: 50s
  retries: 5
  start_period: 180s

x-worker: &worker
  <<: *airflow
  depends_on:
    api-server: {condition: service_healthy}
  command: dishlens airflow celery worker --queues gpu --concurrency 1 --skip-serve-logs
  healthcheck:
    <<: *health
    test: celery --broker "$$AIRFLOW__CELERY__BROKER_URL" inspect ping --timeout 30 --destination "celery@$$HOSTNAME"

services:
  postgres:
    <<: *service
    image: postgres:15
    command: postgres -h 0.0.0.0 -p ${POSTGRES_PORT:-5432}
    environment:
      POSTGRES_USER: airflow
      POSTGRES_DB: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make .env}
      PGPORT: ${POSTGRES_PORT:-5432}
    ports: ["${PRIVATE_ADDRESS:-127.0.0.1}:${POSTGRES_PORT:-5432}:${POSTGRES_PORT:-5432}"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      test: pg_isready --host 127.0.0.1 --username airflow

  redis:
    <<: *service
    image: redis:7.2
    command: redis-server --bind 0.0.0.0 --port ${REDIS_PORT:-6379} --appendonly yes --requirepass ${REDIS_PASSWORD:?run make .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make .env}
    ports: ["${PRIVATE_ADDRESS:-127.0.0.1}:${REDIS_PORT:-6379}:${REDIS_PORT:-6379}"]
    volumes: ["redis:/data"]
    healthcheck:
      <<: *health
      test: redis-cli -p ${REDIS_PORT:-6379} ping | grep PONG

  migrate:
    <<: *airflow
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
    command: dishlens airflow db migrate

  api-server:
    <<: *airflow
    environment:
      <<: *environment
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /airflow/passwords.json
      PASSWORDS: '{"admin": "${AIRFLOW_PASSWORD:?run make .env}"}'
    command: >-
      sh -c 'printenv PASSWORDS > "$$AIRFLOW_HOME/passwords.json"
      && exec dishlens airflow api-server --host 0.0.0.0 --port ${AIRFLOW_PORT:-8080}'
    ports: ["${PRIVATE_ADDRESS:-127.0.0.1}:${AIRFLOW_PORT:-8080}:${AIRFLOW_PORT:-8080}"]
    healthcheck:
      <<: *health
      test: python -c "import urllib.request as r; r.urlopen('http://127.0.0.1:${AIRFLOW_PORT:-8080}/api/v2/monitor/health')"

  scheduler:
    <<: *airflow
    command: dishlens airflow scheduler --skip-serve-logs
    healthcheck:
      <<: *health
      test: airflow jobs check --job-type SchedulerJob --local

  dag-processor:
    <<: *airflow
    command: dishlens airflow dag-processor
    healthcheck:
      <<: *health
      test: airflow jobs check --job-type DagProcessorJob --local

  # It opens the raw data's SQLite files, as does `serve`. Both must stay on one machine.
  data-worker:
    <<: *worker
    command: dishlens airflow celery worker --queues default --concurrency 4 --skip-serve-logs

  # Features, models and reports. Any machine that shares the workspace can run these two.
  cpu-worker:
    <<: *worker
    deploy:
      replicas: ${CPU_WORKERS:-2}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    environment:
      <<: *environment
      DISHLENS_TASKS_AT_ONCE: "1"
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  serve:
    <<: *dishlens
    command: dishlens serve --host 0.0.0.0 --port ${SERVE_PORT:-8000}
    environment:
      <<: *outside
      DISHLENS_TOKEN: ${DISHLENS_TOKEN:?run make .env}
    ports: ["127.0.0.1:${SERVE_PORT:-8000}:${SERVE_PORT:-8000}"]
    healthcheck:
      <<: *health
      test: python -c "import urllib.request as r; r.urlopen('http://127.0.0.1:${SERVE_PORT:-8000}/healthz')"

volumes:
  postgres:
  redis:
