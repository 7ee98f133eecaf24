# shellcheck shell=bash
# The Debian packages that each job needs, and how to get the missing ones.
# shellcheck disable=SC2034 # The lists are read by the scripts that source this file.

BUILD_PACKAGES=(
    clang esbuild gcc libc6-dev meson ninja-build pkg-config tzdata
    libclang-rt-14-dev-wasm32 lld wasi-libc
    libcmocka-dev libdebuginfod-dev libdeflate-dev libdw-dev libelf-dev libiberty-dev
    liblzma-dev libseccomp-dev libtraceevent-dev libxlsxwriter-dev libxxhash-dev libzstd-dev
    libbpf-dev libcapstone-dev libcurl4-openssl-dev libmicrohttpd-dev libminizip-dev libzydis-dev
    libexpat1-dev libjansson-dev libpfm4-dev libuchardet-dev libedit-dev libsqlite3-dev
    libfwnt-dev libncurses-dev libzip-dev
)

# Where packages that are only unpacked go. Every checkout shares it.
LAB_CACHE=$(realpath -m "${XDG_CACHE_HOME:-${HOME:-}/.cache}/kerntide/lab")

# Runs a command as root, through sudo unless we already are.
as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "This step needs root, and sudo is not installed. As root, run: $*" >&2
        return 1
    fi
}

# Installs those of the named packages that are not installed yet.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "Not a Debian system; assuming that the equivalents of these are installed: $*" >&2
        return 0
    fi
    local package missing=()
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    echo "Installing: ${missing[*]}" >&2
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    as_root "${apt[@]}" update >&2 ||
        echo "Could not refresh the package lists; trying the ones already here." >&2
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs what SOURCE/package-lock.json names into FOLDER, unless that is done already.
need_npm_packages() {
    local source=$1 folder=$2
    cmp -s "$source/package-lock.json" "$folder/installed.json" && return
    command -v node >/dev/null || need_packages nodejs
    command -v npm >/dev/null || need_packages npm
    mkdir -p "$folder"
    cp "$source/package.json" "$source/package-lock.json" "$folder"
    npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund >&2 &&
        cp "$source/package-lock.json" "$folder/installed.json"
}
