# shellcheck shell=bash
# Shows that the simulator can fail, by the edits in tests/simulation/rules.txt. They are made in a
# copy of the tree, so the product has no switch for them. Sourced after setup.sh.

# for_each_rule COMMAND: calls it with NAME FILE OLD NEW, and fails if any call does.
for_each_rule() {
    local name file old new status=0
    while read -r -u 3 name && read -r -u 3 file && read -r -u 3 old && read -r -u 3 new; do
        "$1" "$name" "$file" "${old#- }" "${new#+ }" || status=1
    done 3< <(grep -v '^#\|^$' tests/simulation/rules.txt)
    return "$status"
}

check_rule() {
    (($(grep -cF -- "$3" "$2") == 1)) || die "rules.txt, '$1': $2 must have one line with: $3"
}

try_without_rule() {
    local copy=build/without-rules source found
    source=$(<"$2")
    printf '%s\n' "${source/"$3"/"$4"}" >"$copy/$2"
    quietly ninja -C "$copy/build" tests/simulator
    cp "$2" "$copy/$2"
    found=$("$copy/build/tests/simulator" --seeds 50000 --failures 1 | grep -m 1 '^seed ' || true)
    printf '%-7s %s\n' "$([[ -n $found ]] && echo caught || echo MISSED)" "$1${found:+: $found}"
    [[ -n $found ]]
}

simulate_without_rules() {
    local copy=build/without-rules
    for_each_rule check_rule
    rm -rf "$copy"
    mkdir -p "$copy"
    cp -r agent common coordinator systemd tests meson.build meson_options.txt "$copy"
    quietly env -C "$copy" meson setup build
    say "Building a copy"
    quietly ninja -C "$copy/build" tests/simulator
    # Otherwise a failure would prove nothing.
    "$copy/build/tests/simulator" --seeds 50000
    for_each_rule try_without_rule
}
