# shellcheck shell=bash disable=SC2034,SC2154  # check-images shares its variables with this file
# buildah as the engine of check-images, which says what each function does.
root=''

prepare() {
  ip netns add "$name"
  ip netns exec "$name" ip link set lo up
  mkdir "$work"/{root,models}
  chown 10001:10001 "$work/models"
}

clean_up() {
  ip netns delete "$name"
  buildah images --format '{{.Name}}:{{.Tag}}' | sed -n "\|^localhost/$name:|p" |
    xargs -r buildah rmi >/dev/null
}

build_image() {
  buildah build --format docker "${build_flags[@]}" --file docker/Dockerfile \
    --target "$1" --tag "localhost/$name:$1" "$work/source"
}

setting() { buildah inspect --type image "localhost/$name:$1" | jq -r ".Docker.config | $2"; }

# `buildah run` has no read-only mode, so the image's root is mounted here, as an engine would.
open_image() {
  local device folder variables
  buildah from --quiet --pull-never --name "$name" "localhost/$name:$1" >/dev/null
  root=$(buildah mount "$name")
  cp "$work/models.yaml" "$root/data/models.yaml"
  cp --remove-destination /etc/resolv.conf "$root/etc/resolv.conf"
  mkdir -p "$root"/data/{checkpoints,source} "$root/dev/shm"
  touch "$root"/dev/{null,urandom}
  mount --bind -o ro "$root" "$work/root"
  mount --make-private "$work/root"
  mount -t proc proc "$work/root/proc"
  mount -t tmpfs shm "$work/root/dev/shm"
  for device in null urandom; do mount --bind "/dev/$device" "$work/root/dev/$device"; done
  mount --bind -o ro "$checkpoints" "$work/root/data/checkpoints"
  mount --bind -o ro "$work/source" "$work/root/data/source"
  mount --bind -o "$2" "$work/models" "$work/root/data/models"
  for folder in tmp data/state; do mount -t tmpfs tmpfs "$work/root/$folder"; done
  mapfile -t variables < <(setting "$1" '.Env[]')
  online=(chroot --userspec "$(setting "$1" .User)" "$work/root"
    env -i --chdir "$(setting "$1" .WorkingDir)" "${variables[@]}")
  inside=(ip netns exec "$name" "${online[@]}")
}

close_image() {
  [[ -z $root ]] || { umount --recursive "$work/root"; buildah rm "$name" >/dev/null; }
  root=''
}
