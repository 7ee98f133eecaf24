# shellcheck shell=bash
# The one build with AddressSanitizer, UBSan and libFuzzer's counters, which scripts/fuzz and
# scripts/sanitize share. It is not optimised, as optimising instrumented code takes longer than a
# short run gains from it.

SANITIZED=build-sanitize

# Builds the named targets, and no more.
build_sanitized() {
    need_packages "${BUILD_PACKAGES[@]}" clang libclang-rt-dev llvm
    local flags='-gline-tables-only -fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
    # It would refuse to add 0 to the NULL items of an empty vector, which gcc and clang both allow.
    flags+=' -fno-sanitize=pointer-overflow'
    # Without b_lundef, a library may leave the sanitizers' runtime to the program.
    [ -f "$SANITIZED/build.ninja" ] || CC=clang meson setup "$SANITIZED" \
        -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=0 -Ddebug=false \
        -Dc_args="$flags" >&2
    ninja -C "$SANITIZED" -j "$(nproc)" "$@" >&2
}
