// Busy MS: prints its pid, and uses that much CPU time in main, outer, middle and leaf.
import java.lang.management.ManagementFactory;

public class Busy {
    static long sink;

    static long leaf(long seed) {
        for (int i = 0; i < 20000; i++)
            seed = seed * 6364136223846793005L + (seed >>> 29);
        return seed;
    }

    static long middle(long seed) {
        return leaf(seed) + 1;
    }

    static void outer() {
        for (int i = 0; i < 20; i++)
            sink += middle(i);
    }

    public static void main(String[] arguments) {
        System.out.println(ProcessHandle.current().pid());
        long end = Long.parseLong(arguments[0]) * 1000000;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end)
            outer();
    }
}
