// The system objects, on files in the kernel's formats that hold known numbers.
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "os/file.h"
#include "support/counter_values.h"

struct machine {
    char root[64];
    struct counter_query *query;
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

static void machine_deinit(struct machine *machine)
{
    counter_query_destroy(machine->query);
    nftw(machine->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static struct machine machine_for(const char *path)
{
    struct machine machine = {"/tmp/kerntide-machine-XXXXXX"};
    assert_non_null(mkdtemp(machine.root));
    assert_succeeds(counter_query_create(
        &path, 1, &(struct counter_query_options){.root = machine.root}, &machine.query));
    return machine;
}

#define MACHINE(path)                                                                              \
    CLEANUP(machine_deinit) struct machine machine = machine_for(path);                            \
    const struct counter_collection *last
#define COLLECT() (last = counter_query_collect(machine.query))

static void put(const struct machine *machine, const char *name, const char *text)
{
    AUTO_FREE char *path = text_format("%s/%s", machine->root, name);
    for (char *slash = path + strlen(machine->root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_int_equal(file_write_all(fd, text, strlen(text)), 0);
}

TEST(processor_times_are_shares_of_all_ticks_and_survive_a_cpu_going_offline)
{
    MACHINE("\\Processor(*)\\% *");
    put(&machine, "proc/stat",
        "cpu  9 9 9 9\ncpu0 100 0 0 0 0 0 0 0 0 0\ncpu2 0 0 0 9000 0 0 0 0 0 0\n");
    COLLECT();
    put(&machine, "proc/stat",
        "cpu  9 9 9 9\ncpu0 130 10 8 20 20 3 4 5 7 0\ncpu2 0 0 0 9100 0 0 0 0 0 0\n");
    COLLECT();
    assert_value(last, "\\Processor(0)\\% Processor Time", 60);
    assert_value(last, "\\Processor(0)\\% User Time", 40);
    assert_value(last, "\\Processor(0)\\% Privileged Time", 15);
    assert_value(last, "\\Processor(0)\\% Idle Time", 40);
    assert_value(last, "\\Processor(0)\\% DPC Time", 4);
    assert_value(last, "\\Processor(0)\\% Guest Time", 7);
    assert_value(last, "\\Processor(_Total)\\% Processor Time", 30);
    put(&machine, "proc/stat", "cpu  1 1 1 1\ncpu0 140 10 8 50 20 3 4 5 7 0\n");
    assert_value(COLLECT(), "\\Processor(_Total)\\% Processor Time", 25);
    // No time counter needs /proc/interrupts, so its absence goes unnoticed.
    assert_succeeds(counter_query_check(machine.query));
    assert_int_equal(last->warnings.count, 0);
}

TEST(memory_is_in_bytes_and_a_field_that_the_kernel_lacks_is_no_counter)
{
    MACHINE("\\Memory\\*");
    put(&machine, "proc/meminfo",
        "MemAvailable:  3072 kB\nSwapCached:  1 kB\nCached:  7 kB\n"
        "CommitLimit:  400 kB\nCommitted_AS:  500 kB\n");
    put(&machine, "proc/vmstat", "pswpin 3\npswpout 4\npgfault_other 1\npgfault 50\n");
    COLLECT();
    assert_value(last, "\\Memory\\Available MBytes", 3);
    assert_raw(last, "\\Memory\\Available MBytes", 3 * MIB);
    assert_value(last, "\\Memory\\Cache Bytes", 7 * KIB);
    assert_value(last, "\\Memory\\% Committed Bytes In Use", 125);
    assert_raw(last, "\\Memory\\Pages/sec", 7);
    assert_raw(last, "\\Memory\\Page Faults/sec", 50);
    assert_null(find_reading(last, "\\Memory\\Out of Memory Kills"));
}

TEST(the_system_object_reads_load_and_queues)
{
    MACHINE("\\System\\*");
    put(&machine, "proc/stat",
        "cpu  1 1 1 1\ncpu0 1 1 1 1\ncpu1 1 1 1 1\nctxt 77\nprocs_running 8\n");
    put(&machine, "proc/loadavg", "1.05 0.50 12.00 8/321 99\n");
    put(&machine, "proc/sys/fs/file-nr", "640\t0\t100000\n");
    put(&machine, "proc/12/stat", "");
    COLLECT();
    assert_value(last, "\\System\\Processor Queue Length", 5);
    assert_value(last, "\\System\\Load Average 1m", 1.05);
    assert_raw(last, "\\System\\Load Average 15m", 12);
    assert_value(last, "\\System\\Threads", 321);
    assert_value(last, "\\System\\Processes", 1);
    assert_value(last, "\\System\\Open Files", 640);
    assert_raw(last, "\\System\\Context Switches/sec", 77);
}

TEST(disks_are_totalled_once_and_a_wrapped_time_is_a_gap)
{
    MACHINE("\\PhysicalDisk(*)\\*");
    put(&machine, "sys/block/sda/device", "");
    put(&machine, "sys/block/dm-0/size", "");
    put(&machine, "sys/block/loop0/size", "");
    put(&machine, "proc/diskstats",
        " 8 0 sda 10 0 80 5 0 0 0 4294967290 0 0 0\n 8 1 sda1 10 0 80 5 0 0 0 0 0 0 0\n"
        " 253 0 dm-0 10 0 80 5 0 0 0 0 0 0 0\n 7 0 loop0 0 0 0 0 0 0 0 0 0 0 0\n");
    COLLECT();
    put(&machine, "proc/diskstats",
        " 8 0 sda 14 0 144 25 2 0 16 3 6 0 0\n 253 0 dm-0 99 0 999 99 0 0 0 0 0 0 0\n");
    assert_null(find_reading(last, "\\PhysicalDisk(sda1)\\Disk Reads/sec"));
    assert_null(find_reading(last, "\\PhysicalDisk(loop0)\\Disk Reads/sec"));
    COLLECT();
    assert_value(last, "\\PhysicalDisk(sda)\\Avg. Disk sec/Read", 0.005);
    assert_value(last, "\\PhysicalDisk(_Total)\\Avg. Disk Bytes/Read", 8192);
    assert_value(last, "\\PhysicalDisk(sda)\\Current Disk Queue Length", 6);
    assert_raw(last, "\\PhysicalDisk(dm-0)\\Disk Reads/sec", 99);
    assert_gap(last, "\\PhysicalDisk(sda)\\Avg. Disk sec/Write");
    assert_gap(last, "\\PhysicalDisk(_Total)\\Avg. Disk Write Queue Length");
}

TEST(logical_disks_are_the_visible_local_mounts)
{
    MACHINE("\\LogicalDisk(*)\\Disk Reads/sec");
    put(&machine, "proc/diskstats",
        " 8 1 sda1 10 0 0 0 0 0 0 0 0 0 0\n 8 2 sda2 200 0 0 0 0 0 0 0 0 0 0\n");
    put(&machine, "proc/self/mountinfo",
        "1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
        "2 1 8:1 /x /covered rw - ext4 /dev/sda1 rw\n3 2 0:5 / /covered rw - tmpfs none rw\n"
        "4 1 8:2 / /my\\040data\\012(1) rw - xfs /dev/sda2 rw\n5 1 8:2 /x /again rw - xfs "
        "/dev/sda2 rw\n"
        "6 1 0:9 / /remote rw - nfs4 host:/ rw\n");
    assert_int_equal(COLLECT()->readings.count, 4);
    assert_raw(last, "\\LogicalDisk(/my data\n(1))\\Disk Reads/sec", 200);
    assert_raw(last, "\\LogicalDisk(/again)\\Disk Reads/sec", 200);
    assert_raw(last, "\\LogicalDisk(_Total)\\Disk Reads/sec", 210);
}

TEST(network_columns_are_read_even_when_they_touch_the_name)
{
    MACHINE("\\Network Interface(*)\\*");
    put(&machine, "proc/net/dev",
        "Inter-| Receive\n face |bytes\n    lo: 5 5 0 0 0 0 0 0 5 5 0 0 0 0 0 0\n"
        "  wan0:1000 10 1 2 0 0 0 3 2000 20 4 6 0 0 0 0\n");
    put(&machine, "sys/class/net/wan0/speed", "2500\n");
    put(&machine, "sys/class/net/lo/speed", "-1\n");
    COLLECT();
    assert_raw(last, "\\Network Interface(_Total)\\Bytes Total/sec", 3000);
    assert_raw(last, "\\Network Interface(wan0)\\Packets Sent/sec", 20);
    assert_value(last, "\\Network Interface(wan0)\\Packets Outbound Discarded", 6);
    assert_value(last, "\\Network Interface(wan0)\\Current Bandwidth", 2.5e9);
    assert_null(find_reading(last, "\\Network Interface(lo)\\Current Bandwidth"));
}

TEST(tcp_values_are_found_under_their_names)
{
    MACHINE("\\TCPv4\\*");
    put(&machine, "proc/net/snmp",
        "Ip: InSegs\nIp: 1\nTcp: MaxConn CurrEstab InSegs OutSegs\nTcp: -1 12 300 40\n");
    put(&machine, "proc/net/netstat", "TcpExt: ListenDropsToo ListenDrops\nTcpExt: 1 9\n");
    assert_value(COLLECT(), "\\TCPv4\\Connections Established", 12);
    assert_raw(last, "\\TCPv4\\Segments/sec", 340);
    assert_raw(last, "\\TCPv4\\Listen Drops/sec", 9);
}

TEST(pressure_says_why_it_is_missing_and_is_read_once_it_is_there)
{
    MACHINE("\\Pressure(*)\\*");
    assert_int_equal(COLLECT()->warnings.count, 1);
    assert_fails(counter_query_check(machine.query), "CONFIG_PSI");
    put(&machine, "proc/pressure/cpu", "some avg10=1.05 avg60=2.00 avg300=30.40 total=2500000\n");
    assert_int_equal(COLLECT()->readings.count, 4);
    assert_value(last, "\\Pressure(cpu)\\% Some Avg. 300s", 30.4);
    assert_raw(last, "\\Pressure(cpu)\\% Some Stall Time", 2.5);
}

TEST(interrupts_are_named_by_device_and_a_returning_cpu_is_no_spike)
{
    MACHINE("\\Interrupts(*)\\*");
    put(&machine, "proc/softirqs", "   CPU0  CPU1\n  NET_RX:  7  8\n");
    put(&machine, "proc/interrupts",
        "   CPU0\n 16:  5   IO-APIC  16-fasteoi   ehci, i801 smbus\nLOC:  10   Local timer\n");
    assert_value(COLLECT(), "\\Interrupts(ehci, i801 smbus)\\IRQ Number", 16);
    assert_raw(last, "\\Interrupts(softirq/NET_RX)\\Interrupts/sec", 15);
    assert_raw(last, "\\Interrupts(_Total)\\Interrupts/sec", 15);
    put(&machine, "proc/interrupts", "   CPU0  CPU1\nLOC:  11  90000   Local timer\nERR:  0\n");
    assert_gap(COLLECT(), "\\Interrupts(LOC)\\Interrupts/sec");
    assert_gap(last, "\\Interrupts(_Total)\\Interrupts/sec");
}

TEST(errors_are_not_a_cpus_interrupts_even_if_it_is_the_only_one)
{
    MACHINE("\\Interrupts(*)\\*");
    put(&machine, "proc/softirqs", "   CPU0\n");
    put(&machine, "proc/interrupts",
        "   CPU0\n 11:  96 GIC-0  27 Level     arch_timer\nIPI0:  4   Rescheduling\nErr:  7\n");
    assert_raw(COLLECT(), "\\Interrupts(arch_timer)\\Interrupts/sec", 96);
    assert_raw(last, "\\Interrupts(_Total)\\Interrupts/sec", 100);
}

TEST(both_versions_of_control_groups_are_joined_by_path)
{
    MACHINE("\\Cgroup(/a/*)\\*");
    put(&machine, "proc/self/mountinfo",
        "1 0 0:1 / /two rw - cgroup2 none rw\n2 0 0:2 / /one rw - cgroup none rw,cpuset,memory\n");
    put(&machine, "two/a/b/cpu.stat", "usage_usec 1500000\nuser_usec 1\n");
    put(&machine, "two/a/b/io.stat", "8:0 rbytes=10 wbytes=1\n8:16 rbytes=20 wbytes=2\n");
    put(&machine, "two/a/c/memory.max", "max\n");
    put(&machine, "one/a/b/memory.usage_in_bytes", "4096\n");
    put(&machine, "one/a/b/memory.limit_in_bytes", "9223372036854771712\n");
    assert_raw(COLLECT(), "\\Cgroup(/a/b)\\% Processor Time", 1.5);
    assert_raw(last, "\\Cgroup(/a/b)\\Disk Read Bytes/sec", 30);
    assert_value(last, "\\Cgroup(/a/b)\\Memory Bytes", 4096);
    assert_null(find_reading(last, "\\Cgroup(/a/b)\\Memory Limit Bytes"));
    assert_null(find_reading(last, "\\Cgroup(/a/c)\\Memory Limit Bytes"));
}

static void put_process(const struct machine *machine, unsigned pid, const char *name_and_state,
                        unsigned flags, unsigned user_ticks, unsigned start_ticks)
{
    AUTO_FREE char *path = text_format("proc/%u/stat", pid);
    AUTO_FREE char *text = text_format("%u %s 1 0 0 0 -1 %u 30 0 4 0 %u 0 0 0 15 -5 1 0 %u 8192 1 "
                                       "18446744073709551615 0 0 0 0 0 0 0 0 0 0 0 0 17 1 0\n",
                                       pid, name_and_state, flags, user_ticks, start_ticks);
    put(machine, path, text);
}

TEST(processes_have_steady_names_and_a_reused_pid_is_a_gap)
{
    MACHINE("\\Process(*)\\*");
    put_process(&machine, 7, "(a) S 9 (\n) R", 0, 100, 5);
    put_process(&machine, 8, "(kworker/0:1-events) I", 0x200020, 0, 5);
    put_process(&machine, 9, "(zombie) Z", 0, 0, 5);
    assert_value(COLLECT(), "\\Process(a) S 9 (\n)\\Priority Base", -5);
    assert_raw(last, "\\Process(a) S 9 (\n)\\Page Faults/sec", 34);
    assert_value(last, "\\Process(kworker/0:1)\\Working Set", 0);
    assert_null(find_reading(last, "\\Process(zombie)\\ID Process"));
    assert_null(find_reading(last, "\\Process(_Total)\\ID Process"));

    put_process(&machine, 7, "(a) S 9 (\n) R", 0, 90000, 6);
    put_process(&machine, 8, "(kworker/0:1+flush) R", 0x200020, 0, 5);
    assert_gap(COLLECT(), "\\Process(a) S 9 (\n)\\% Processor Time");
    assert_value(last, "\\Process(kworker/0:1)\\% Processor Time", 0);
    assert_value(last, "\\Process(_Total)\\% Processor Time", 0);
}
