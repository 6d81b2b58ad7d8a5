// A plugin for QEMU, which on_qemu.py compiles. It shares the guest's memory with Python through a
// file, counts the instructions of blobs, and holds the guest between calls.
//
// The compiler is given the addresses in the guest, which on_qemu.py explains.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Debian ships no header for plugins. These calls are in every version of the interface.
typedef struct Block Block;
typedef struct Instruction Instruction;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*)(uint64_t, Block *));
void qemu_plugin_register_vcpu_tb_exec_cb(Block *, void (*)(unsigned, void *), int flags, void *);
uint64_t qemu_plugin_tb_vaddr(const Block *);
size_t qemu_plugin_tb_n_insns(const Block *);
Instruction *qemu_plugin_tb_get_insn(const Block *, size_t index);
void *qemu_plugin_insn_haddr(const Instruction *);

int qemu_plugin_version = INTERFACE;

enum { COUNT_BITS = 10 };  // a block has at most 512 instructions

static int shared_file;
static uint8_t *ram;
static const uint16_t *label;

static void *host_address(uint32_t guest) { return ram + (guest - RAM); }

// Tells Python that the guest is at rest, and waits to hear where the next call's label is.
static void wait_for_call(unsigned cpu, void *unused) {
    uint32_t label_at;
    if (write(STDOUT_FILENO, ".", 1) != 1 || read(STDIN_FILENO, &label_at, 4) != 4) _exit(0);
    label = host_address(label_at);
}

static void count(unsigned cpu, void *block) {
    uintptr_t instructions = (uintptr_t)block % (1 << COUNT_BITS);
    ((uint64_t *)host_address(BY_LABEL))[*label] += instructions;
    ((uint64_t *)host_address(BY_HALFWORD))[(uintptr_t)block >> COUNT_BITS] += instructions;
}

static void share(uint8_t *guests_ram) {
    ram = guests_ram;
    void *start = host_address(SHARED);
    int rights = PROT_READ | PROT_WRITE;
    if (mmap(start, END - SHARED, rights, MAP_SHARED | MAP_FIXED, shared_file, 0) != start) abort();
}

static void on_translation(uint64_t plugin, Block *block) {
    uint32_t address = qemu_plugin_tb_vaddr(block);
    if (address == RAM) {
        if (!ram) share(qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(block, 0)));
        qemu_plugin_register_vcpu_tb_exec_cb(block, wait_for_call, 0, NULL);
    } else if (address >= CODE && address < BY_LABEL) {
        uintptr_t packed = (address - CODE) / 2 << COUNT_BITS | qemu_plugin_tb_n_insns(block);
        qemu_plugin_register_vcpu_tb_exec_cb(block, count, 0, (void *)packed);
    }
}

// The one argument is "memory=DESCRIPTOR".
int qemu_plugin_install(uint64_t plugin, const void *qemu, int count, char **arguments) {
    shared_file = atoi(strchr(arguments[0], '=') + 1);
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    return 0;
}
