// Calls that QEMU answers from the PC. They cost the guest next to no instructions.
#pragma once

#include <stdint.h>
#include <string.h>

enum {
    SYS_OPEN = 0x01,
    SYS_CLOSE = 0x02,
    SYS_WRITE = 0x05,
    SYS_READ = 0x06,
    SYS_SEEK = 0x0A,
    SYS_FLEN = 0x0C,
    SYS_REMOVE = 0x0E,
    SYS_RENAME = 0x0F,
    SYS_SYSTEM = 0x12,
    SYS_ERRNO = 0x13,
    SYS_EXIT_EXTENDED = 0x20,
};
enum { OPEN_READ = 0, OPEN_UPDATE = 2, OPEN_WRITE = 4, OPEN_APPEND = 8 };

int host_call(int operation, uintptr_t *arguments);

#define HOST(call, a, b, c) \
    host_call(call, (uintptr_t[]){(uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c)})

static inline int host_open(const char *path, int mode) {
    return HOST(SYS_OPEN, path, mode, strlen(path));
}
