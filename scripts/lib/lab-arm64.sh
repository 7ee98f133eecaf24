# shellcheck shell=bash
# The arm64 guest. Python is too slow there, so pytest runs on the host and sends it commands:
# this file prepares the guest, and tests/lab/arm64/emulator.py boots it.

ARM64_LAB_PACKAGES=(
    binutils-aarch64-linux-gnu clang g++-aarch64-linux-gnu lld qemu-system-arm qemu-user
    systemtap-sdt-dev
)
ARM64_GUEST_PACKAGES=(
    bash busybox-static coreutils dash grep libstdc++6 linux-perf procps python3-minimal sed
    util-linux
)
arm64_modules=

# prepare_arm64_guest RUN
# Fetches and builds all that the guest needs, into the folder RUN.
prepare_arm64_guest() {
    local run=$1 root=$1/initramfs kernel
    need_packages "${ARM64_LAB_PACKAGES[@]}"
    need_arm64_packages "${ARM64_GUEST_PACKAGES[@]}"
    scripts/build-arm64 -j "$(nproc)"
    kernel=$(fetch_kernel arm64)
    mkdir -p "$root"/{bin,modules} "$run/shared" "$LAB_RESULTS" "$ARM64_SYSROOT/usr/lib/modules"
    ln -s "$kernel/boot/vmlinuz-$(kernel_release "$kernel")" "$run/image"
    arm64_modules=$PWD/build-arm64/lab/$(kernel_release "$kernel")
    ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- \
        build_modules "$kernel" "$arm64_modules" "$run" examples/edu tests/lab/module

    cp "$ARM64_SYSROOT/bin/busybox" build-arm64/tests/lab/lab-agent "$root/bin/"
    install tests/lab/guest/init-arm64 "$root/init"
    copy_boot_modules "$kernel" "$root/modules" virtio_mmio virtio_console
    printf '%s\n' "$PWD" "$ARM64_SYSROOT" "$kernel" "$LAB_RESULTS" "$run/shared" >"$root/paths"
    pack_initramfs "$root" >"$run/initramfs.cpio"
}

# with_arm64_guest RUN COMMAND...
# Runs a command on the host that can boot the prepared guest. The guest sees its temporary files.
with_arm64_guest() {
    local run=$1
    KERNTIDE_LAB_GUEST=arm64 KERNTIDE_LAB_BOOT=$run KERNTIDE_LAB_SYSROOT=$ARM64_SYSROOT \
        KERNTIDE_LAB_MODULES=$arm64_modules KERNTIDE_LAB_RESULTS=$LAB_RESULTS TMPDIR=$run/shared \
        PYTHONDONTWRITEBYTECODE=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "${@:2}"
}
