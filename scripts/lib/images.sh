# shellcheck shell=bash
# Makes container images out of folders, with no container engine.

# add_program ROOT PROGRAM: puts it in ROOT/usr/local/bin, with the libraries that it loads.
add_program() {
    local root=$1 program=$2 library
    install -D "$program" "$root/usr/local/bin/${program##*/}"
    for library in $(ldd "$program" 2>/dev/null | grep -o '/[^ ]*'); do
        case $library in
        */../lib/*) install -D "$library" "$root/usr/local/lib/${library##*/}" ;; # By $ORIGIN.
        *) install -D "$library" "$root$library" ;;
        esac
    done
}

# pack_image ROOT NAME USER ENTRYPOINT ARCHIVE: in the format of `docker save`.
pack_image() {
    local root=$1 name=$2 user=$3 entrypoint=$4 archive=$5 parts layer config
    parts=$(mktemp -d)
    chmod 755 "$root"
    tar -C "$root" --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -cf "$parts/layer.tar" .
    layer=$(sha256sum "$parts/layer.tar" | cut -d' ' -f1)
    jq -nc --arg arch "$(dpkg --print-architecture)" --arg user "$user" --arg entrypoint "$entrypoint" \
        --arg layer "sha256:$layer" '{architecture: $arch, os: "linux",
            config: {User: $user, Entrypoint: [$entrypoint], Env: ["PATH=/usr/local/bin:/bin"]},
            rootfs: {type: "layers", diff_ids: [$layer]}}' >"$parts/config"
    config=$(sha256sum "$parts/config" | cut -d' ' -f1).json
    mv "$parts/config" "$parts/$config"
    jq -nc --arg config "$config" --arg name "$name" \
        '[{Config: $config, RepoTags: [$name], Layers: ["layer.tar"]}]' >"$parts/manifest.json"
    tar -C "$parts" -cf "$archive" manifest.json "$config" layer.tar
    rm -r "$parts"
}
