# The image of every dishlens service. torch's wheels bring their CUDA libraries, so the GPU worker uses it too.
FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1 UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_SYSTEM_PYTHON=1
WORKDIR /source

# SAN's search compiles a small C file on first use, and is slower without it.
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*

# The dependencies come first, so that a change of the code does not install them again.
COPY pyproject.toml constraints.txt ./
RUN pip install -c constraints.txt uv && uv pip install -c constraints.txt -r pyproject.toml --extra celery

COPY . .
RUN uv pip install --no-deps . && install -d -m 1777 /home/dishlens /workspace

# Compose runs it as the workspace's owner, who has no account here. Libraries then read these two.
ENV HOME=/home/dishlens USER=dishlens DISHLENS_WORKSPACE=/workspace
USER 1000:1000
WORKDIR /home/dishlens
CMD ["dishlens", "--help"]
