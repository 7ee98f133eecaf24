# shellcheck shell=bash
# One boot of the guest, whose own side is in tests/lab/guest/.
#
# Host and guest talk through a folder made for that boot, RUN, which the guest has as /run/lab.
# The host puts `job` there; the guest writes `output` and, last of all, `status`.
#
# GUEST is `ordinary`, or `exact`: one CPU, whose time-stamp counter counts its instructions.

LAB_RESULTS=$PWD/build/lab/results
guest_pid=

# copy_boot_modules KERNEL FOLDER MODULES...
# Copies those modules and the ones that mounting the host takes, named in their loading order.
copy_boot_modules() {
    local kernel=$1 folder=$2 modules module number=10
    modules=$(modprobe --config /dev/null --dirname "$kernel" --show-depends \
        --set-version "$(kernel_release "$kernel")" --all "${@:3}" 9pnet_virtio 9p |
        sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++')
    while read -r module; do
        # Only some series compress their modules; --force passes the others through.
        xzcat --force "$module" >"$folder/$number-$(basename "$module" .xz)"
        number=$((number + 1))
    done <<<"$modules"
}

pack_initramfs() (
    cd "$1" && find . | cpio --quiet --create --format=newc --owner=0:0
)

make_initramfs() {
    local run=$1 kernel=$2 root=$1/initramfs
    mkdir -p "$root"/{bin,modules}
    cp /bin/busybox "$root/bin/"
    install tests/lab/guest/init "$root/init"
    copy_boot_modules "$kernel" "$root/modules" virtio_pci overlay
    printf '%s\n' "$PWD" "$(realpath build)" "$(realpath "$LAB_RESULTS")" "$kernel" >"$root/paths"
    pack_initramfs "$root" >"$run/initramfs.cpio"
}

# prepare_guest RUN KERNEL GUEST MODULES COMMAND...
prepare_guest() {
    local run=$1 kernel=$2 guest=$3 modules=$4
    shift 4
    mkdir -p "$run" "$LAB_RESULTS"
    make_initramfs "$run" "$kernel"
    touch "$run/output" "$run/console"
    cat >"$run/job" <<END
export KERNTIDE_LAB=1 KERNTIDE_LAB_MODULES=${modules@Q} KERNTIDE_LAB_RESULTS=${LAB_RESULTS@Q}
export KERNTIDE_LAB_GUEST=$guest KERNTIDE_TEST_FULL=${KERNTIDE_TEST_FULL:+1}
[ $guest = exact ] || insmod ${modules@Q}/lab_repatch.ko || exit
cd ${PWD@Q} && exec ${*@Q}
END
}

# Starts QEMU in the background and sets guest_pid.
start_guest() {
    local run=$1 kernel=$2 guest=$3 timeout_s=$4 cpus=(-smp "${KERNTIDE_LAB_CPUS:-2}")
    # An oops panics, a panic reboots and a reboot ends QEMU, so a crash is reported at once.
    # The emulated clocks drift apart on a busy host, and the kernel must not give up on them.
    local options='console=ttyS0 oops=panic panic=-1 tsc=reliable no_timer_check'
    options+=' softlockup_panic=1 softlockup_all_cpu_backtrace=1 hung_task_panic=1'
    # The stacks of a stuck kernel are printed as warnings, which `quiet` would hide.
    options+=' loglevel=5'
    if [ "$guest" = exact ]; then
        cpus=(-smp 1 -icount 'shift=0,sleep=off')
        # Its clock leaps ahead while it waits for the host's files.
        options+=' sysctl.kernel.hung_task_timeout_secs=0'
    else
        # Its counter is the host's. The kernel's own timing of it lasts 10 ms, and is far off if
        # the host takes the CPU away just then.
        options+=" tsc_early_khz=$(build/tests/lab/tsc-khz)"
    fi
    local share=local,security_model=none,multidevs=remap
    # In QEMU's options a comma is written twice.
    timeout --kill-after=5 "$timeout_s" qemu-system-x86_64 \
        -accel tcg -nic none -nodefaults -no-user-config -no-reboot -display none \
        -M q35,sata=off -cpu qemu64,+rdtscp "${cpus[@]}" -m 2G -device edu \
        -kernel "$kernel/boot/vmlinuz-$(kernel_release "$kernel")" \
        -initrd "$run/initramfs.cpio" -append "$options cryptomgr.notests" \
        -serial "file:$run/console" \
        -virtfs "$share,mount_tag=host,path=/,readonly=on" \
        -virtfs "$share,mount_tag=run,path=${run//,/,,}" \
        -virtfs "$share,mount_tag=results,path=${LAB_RESULTS//,/,,}" \
        </dev/null 2>"$run/qemu.log" &
    guest_pid=$!
}

stop_guest() {
    [ -n "$guest_pid" ] || return 0
    kill "$guest_pid" 2>/dev/null || true
    wait "$guest_pid" || true
}

# run_guest RUN KERNEL GUEST TIMEOUT_S
# Boots a prepared guest and streams its command's output. Returns the command's status, or 125
# if the guest broke down.
run_guest() {
    local run=$1 kernel=$2 guest=$3 timeout_s=$4 qemu_status=0 problem
    echo "lab: booting Linux $(kernel_release "$kernel") in the $guest guest" >&2
    start_guest "$run" "$kernel" "$guest" "$timeout_s"
    tail --follow --bytes=+1 --sleep-interval=0.1 --pid="$guest_pid" "$run/output" &
    wait "$guest_pid" || qemu_status=$?
    guest_pid=
    wait $!

    if [ "$qemu_status" -eq 124 ]; then
        problem="the guest timed out after $timeout_s s; KERNTIDE_LAB_TIMEOUT sets the limit"
    elif [ "$qemu_status" -ne 0 ]; then
        problem="QEMU failed with status $qemu_status"
    elif grep -q 'Kernel panic' "$run/console"; then
        problem="the guest's kernel panicked"
    elif [ ! -s "$run/status" ]; then
        problem="the guest stopped without reporting a result"
    else
        return "$(<"$run/status")"
    fi
    {
        printf '\nlab: console log:\n'
        cat "$run/console" "$run/qemu.log" | tr -d '\r'
        echo "lab: $problem"
    } >&2
    return 125
}
