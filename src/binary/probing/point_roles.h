// What a probe's hit means. The BPF programs include this too.
#pragma once

enum point_role {
    POINT_ENTERS = 1 << 0,
    // A return instruction. It ends the calls that were entered with this stack pointer, whichever
    // function it is in.
    POINT_RETURNS = 1 << 1,
    // A tail call that cannot be followed. It ends those calls early.
    POINT_JUMPS_OUT = 1 << 2,
    // The point gets a return probe, so the return address must be where the function's entry had
    // it.
    POINT_HOOKS_RETURN = 1 << 3,
    // The kernel cannot emulate the instruction, and single-steps it at many times the cost.
    POINT_IS_STEPPED = 1 << 4,
    // The stack may move, and a register has the goroutine.
    POINT_IS_IN_GO = 1 << 5,
    POINT_READS_MEMORY = 1 << 6, // To get the values of an event.
    // A jump back to the entry, whose next hit belongs to the same call. Go's stacks grow in this
    // way.
    POINT_RESTARTS = 1 << 7,
};

enum function_trait {
    FUNCTION_MAKES_TAIL_CALLS = 1 << 0,
    FUNCTION_IS_IN_TAIL_CYCLE = 1 << 1, // Tail calls through other functions can lead back to it.
    FUNCTION_LOOPS_TO_ENTRY = 1 << 2,   // A branch may lead one call past the entry again.
    FUNCTION_HOOKS_RETURN = 1 << 3,     // One of its points has POINT_HOOKS_RETURN.
};
