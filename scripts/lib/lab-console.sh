# shellcheck shell=bash
# What a guest's console log says about a stuck kernel: whether the fault is QEMU's, or may be ours.

# The race that lab_repatch.c describes, which can still strike before that is loaded. The trap is
# where the oops shows no 0xcc.
ran_stale_breakpoint() {
    sed -n '/int3: 0000/,$p' "$1" | grep -am1 'Code: ' | grep -aqv 'cc <'
}

# The same race, on Linux 6.1.
locked_up() {
    grep -q 'soft lockup' "$1"
}

# own_stuck_stacks CONSOLE MODULES
# Prints the kernel's report of a lockup or an RCU stall, if a stack in it has a frame of ours: one
# in a module of the folder MODULES, or in a BPF program. The guest loads no one else's programs.
# Frames marked `?` count too, since the kernel cannot always unwind through a BPF program.
own_stuck_stacks() {
    local console=$1 modules=$2 report names
    report=$(sed -nE '/soft lockup|rcu.*detected.* stall/,$p' "$console" | tr -d '\r')
    # lab_repatch waits for every CPU, so it is on a stack whenever QEMU's race holds one.
    names=$(basename -s .ko "$modules"/*.ko | grep -vx lab_repatch | paste -sd '|')
    grep -qE "\+0x[0-9a-f]+/0x[0-9a-f]+ \[($names)[] ]|bpf_(prog_[0-9a-f]{16}|trampoline_[0-9])" \
        <<<"$report" && echo "$report"
}
