name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    # .ci/run installs Debian's packages as root, and the old runtimes need this Python and glibc.
    container: python:3.11-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  images:
    if: github.ref_type != 'tag'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - &make-room
        name: Make room for five images and their build cache
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: ENGINE=docker docker/check-images

  # Only this job may write packages. It builds for itself, and so pushes the very images that passed.
  publish:
    if: github.ref_type == 'tag'
    needs: checks
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
      packages: write
    env:
      REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}
    steps:
      - uses: actions/checkout@v4
      - name: Sign in to the registry
        env:
          USER_NAME: ${{ vars.REGISTRY_USER || github.actor }}
          TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
        run: |
          : "${REPOSITORY:?Set the variable IMAGE_REPOSITORY, as CONTRIBUTING.md says}"
          docker login "${REPOSITORY%%/*}" --username "$USER_NAME" --password-stdin <<<"$TOKEN"
      - *make-room
      - run: ENGINE=docker KEEP_AS="$REPOSITORY" docker/check-images
      - name: Push each image as VERSION-TARGET and as TARGET
        run: |
          for target in convert cpu cuda12 cuda11; do
            docker tag "$REPOSITORY:$target" "$REPOSITORY:${GITHUB_REF_NAME#v}-$target"
            docker push "$REPOSITORY:${GITHUB_REF_NAME#v}-$target"
            docker push "$REPOSITORY:$target"
          done
