# shellcheck shell=bash disable=SC2034,SC2154  # check-images shares its variables with this file
# Docker as the engine of check-images, which says what each function does.

prepare() { docker volume create "$name" >/dev/null; }

clean_up() {
  docker volume rm "$name" >/dev/null
  docker images --format '{{.Repository}}:{{.Tag}}' "$name" | xargs -r docker rmi >/dev/null
}

build_image() {
  docker build --force-rm "${build_flags[@]}" --file "$work/source/docker/Dockerfile" \
    --target "$1" --tag "$name:$1" "$work/source"
}

setting() { docker image inspect "$name:$1" | jq -r ".[0].Config | $2"; }

open_image() {
  local run=(docker run --rm --label "$name" --read-only --tmpfs /tmp --no-healthcheck
    --cap-drop ALL --security-opt no-new-privileges --entrypoint env
    --volume "$work/models.yaml:/data/models.yaml:ro" --volume "$work/source:/data/source:ro"
    --volume "$checkpoints:/data/checkpoints:ro" --volume "$name:/data/models:$2"
    --volume /data/state)
  # The commands reach one another through this container's loopback interface.
  "${run[@]}" --detach --name "$name" --network none "$name:$1" sleep infinity >/dev/null
  inside=("${run[@]}" --network "container:$name" "$name:$1")
  online=("${run[@]}" --network host "$name:$1")
}

close_image() {
  docker ps --all --quiet --filter "label=$name" | xargs -r docker rm --force --volumes >/dev/null
}
