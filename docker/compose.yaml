# docker compose -f docker/compose.yaml --profile cpu up --build
#
# Choose one of the profiles cpu, cuda12, cuda11 and cuda10.2, and add monitoring if you want it.
# The convert image makes the missing bundles in a volume, then the server starts on that volume.
# docs/how-to/deploy.md lists the variables.
name: ct2serve

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-build: &build
  context: ..
  dockerfile: docker/Dockerfile
  # Each is taken from the environment, if it is set there.
  args: [BASE_IMAGE, MICROMAMBA_IMAGE, PIP_INDEX_URL, TORCH_FROM, UV_DEFAULT_INDEX]

x-convert: &convert
  <<: *confined
  # No image name: builds of one name that run at once collide.
  build: {<<: *build, target: convert}
  environment:
    HF_HOME: /data/models/.huggingface
    HF_TOKEN:
  tmpfs: [/tmp]
  volumes:
    - models:/data/models
    - ${CHECKPOINTS:-./checkpoints}:/data/checkpoints:ro

x-server: &server
  <<: *confined
  command: serve --host 0.0.0.0 ${WORKERS:+--workers ${WORKERS:-}}
  ports: ["${LISTEN:-127.0.0.1:8000}:8000"]
  networks:
    default:
      aliases: [ct2serve]
  tmpfs: [/tmp]  # for language detection and large memories
  volumes:
    - models:/data/models:ro
    - ${MEMORIES:-./memories}:/data/memories:ro
    - state:/data/state
    - cuda-cache:/data/cuda-cache  # the kernels that the driver has compiled, in the GPU images
  restart: unless-stopped
  stop_grace_period: 40s  # above the server's shutdown_grace

x-gpu: &gpu
  deploy:
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: all, capabilities: [gpu]}

services:
  convert:
    <<: *convert
    profiles: [cpu, cuda12]
    configs: &current [{source: current, target: /data/models.yaml}]

  cpu:
    <<: *server
    profiles: [cpu]
    image: ct2serve:cpu
    build: {<<: *build, target: cpu}
    configs: *current
    depends_on:
      convert: {condition: service_completed_successfully}

  cuda12:
    <<: [*server, *gpu]
    profiles: [cuda12]
    image: ct2serve:cuda12
    build: {<<: *build, target: cuda12}
    configs: *current
    depends_on:
      convert: {condition: service_completed_successfully}

  convert-cuda11:
    <<: *convert
    profiles: [cuda11]
    configs: &cuda11 [{source: cuda11, target: /data/models.yaml}]

  cuda11:
    <<: [*server, *gpu]
    profiles: [cuda11]
    image: ct2serve:cuda11
    build: {<<: *build, target: cuda11}
    configs: *cuda11
    depends_on:
      convert-cuda11: {condition: service_completed_successfully}

  convert-cuda10.2:
    <<: *convert
    profiles: [cuda10.2]
    configs: &cuda10 [{source: cuda10.2, target: /data/models.yaml}]

  cuda10.2:
    <<: [*server, *gpu]
    profiles: [cuda10.2]
    image: ct2serve:cuda10.2
    build: {<<: *build, target: cuda10.2}
    configs: *cuda10
    depends_on:
      convert-cuda10.2: {condition: service_completed_successfully}

  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    <<: *confined
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:  # for looking only: there is no account, and so no default password
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/ct2serve.json
    tmpfs: [/tmp]
    volumes:
      - ./grafana/dashboard.json:/etc/grafana/dashboards/ct2serve.json:ro
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/ct2serve.yaml:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

configs:
  current: {file: "${MODELS_FILE:-../models.yaml}"}
  cuda11: {file: "${MODELS_FILE:-./models/cuda11.yaml}"}
  cuda10.2: {file: "${MODELS_FILE:-./models/cuda10.2.yaml}"}

volumes:
  cuda-cache:
  models:
  state:
  prometheus:
  grafana:
