# shellcheck shell=bash
# Out-of-tree kernel modules for the guest. They are built on the host, as emulation is too slow.

# build_module KERNEL FOLDER OUTPUT SCRATCH
# Builds FOLDER, which is relative to the checkout and holds a Kbuild file, into OUTPUT/*.ko.
build_module() {
    local kernel=$1 folder=$2 output=$3 mirror module staged
    mirror=$(mktemp -d -p "$4")

    # Kbuild writes beside the sources, so it gets a copy of them. Links to the rest of the
    # checkout around the copy keep include paths such as $(src)/../../include working.
    find "$PWD" -mindepth 1 -maxdepth 1 ! -name '.*' ! -name build ! -name 'build-*' \
        -exec cp -rs -t "$mirror" {} +
    rm -r "${mirror:?}/$folder"
    cp -rL "$folder" "$mirror/$folder"

    # Debian's configuration turns debug info on. BTF is off because it needs the vmlinux file.
    make -s -j"$(nproc)" -C "$kernel/usr/src/linux-headers-$(kernel_release "$kernel")" \
        M="$mirror/$folder" KCFLAGS="-ffile-prefix-map=$mirror=${PWD@Q}" \
        CONFIG_DEBUG_INFO_BTF_MODULES= modules >&2 || fail "cannot build the module in $folder"

    # Another lab may be using the previous build: replace it whole, and only if it differs.
    while IFS= read -r -d '' module; do
        cmp -s "$module" "$output/${module##*/}" && continue
        staged=$output/.$$.new
        cp "$module" "$staged"
        mv "$staged" "$output/${module##*/}"
    done < <(find "$mirror/$folder" -type f -name '*.ko' -print0)
}

# build_modules KERNEL OUTPUT SCRATCH FOLDERS...
# Building a module takes seconds even when nothing has changed, so that case is skipped.
build_modules() {
    local kernel=$1 output=$2 scratch=$3 folder built=$2/built-${1##*/}
    [ ! -e "$built" ] ||
        [ -n "$(find abi examples include kernel "${@:4}" -newer "$built")" ] ||
        return 0
    mkdir -p "$output"
    touch "$scratch/started"
    for folder in "${@:4}"; do
        build_module "$kernel" "$folder" "$output" "$scratch"
    done
    touch -r "$scratch/started" "$built"
}

# build_all_modules KERNEL OUTPUT SCRATCH
build_all_modules() {
    local folders
    mapfile -d '' folders < <(find examples tests/lab -name Kbuild -printf '%h\0' 2>/dev/null)
    build_modules "$@" "${folders[@]}"
}
