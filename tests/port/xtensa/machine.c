// QEMU's Xtensa `sim`, dressed as an ESP32 as far as a blob can tell.
//
// The interpreter uses the ESP8266's calling convention, as the only libraries to be had do. But it
// takes `xtensawin` files, copies their code to a small executable RAM that it never frees, and
// calls that with call8 and the register windows on. So @micropython.native does not work here.
#include "machine.h"

#include <stdio.h>

#include "py/mperrno.h"
#include "py/runtime.h"
#include "semihosting.h"

__asm__(".section .vectors, \"ax\"\n"
        ".include \"vectors.inc\"\n"
        "vectors on_exception\n"
        "on_exception:\n"
        "    j fault\n"
        ".text\n"
        ".literal_position\n"
        ".global reset\n"
        "reset:\n"
        "    movi a2, .Lvectors\n"
        "    enable_windows a2\n"
        "    movi a1, stack_top\n"
        "    call0 boot\n"

        ".balign 4\n"
        "call_windowed:\n"
        "    addi a1, a1, -64\n"
        "    mark_root_frame a8\n"
        "    s32i a12, a1, 0; s32i a13, a1, 4; s32i a14, a1, 8; s32i a15, a1, 12\n"
        "    mov a10, a2; mov a11, a3; mov a12, a4; mov a13, a5\n"
        "    movi a8, windowed_code\n"
        "    l32i a8, a8, 0\n"
        "    callx8 a8\n"
        "    mov a2, a10\n"
        "    l32i a12, a1, 0; l32i a13, a1, 4; l32i a14, a1, 8; l32i a15, a1, 12\n"
        "    addi a1, a1, 64\n"
        "    ret\n");

FILE *const stdout = NULL;  // the C library wants it for printf, which is never reached

void call_windowed(void);
const void *windowed_code;

void *as_windowed_call(const void *code) {
    windowed_code = code;
    return call_windowed;
}

extern uint8_t executable_ram[];
static size_t executable_used, executable_size = 113 * 1024;

void *copy_to_executable_ram(const void *code, unsigned bytes) {
    if (bytes > executable_size - executable_used) m_malloc_fail(bytes);
    void *copy = memcpy(executable_ram + executable_used, code, bytes);
    executable_used += (bytes + 3) & ~3;
    return copy;
}

// Whatever is asked, the answer is for executable RAM: [(total, free, largest, least ever)].
static mp_obj_t idf_heap_info(mp_obj_t capabilities) {
    mp_obj_t free = MP_OBJ_NEW_SMALL_INT(executable_size - executable_used);
    mp_obj_t fields[] = {MP_OBJ_NEW_SMALL_INT(executable_size), free, free, free};
    return mp_obj_new_list(1, (mp_obj_t[]){mp_obj_new_tuple(4, fields)});
}
static MP_DEFINE_CONST_FUN_OBJ_1(idf_heap_info_obj, idf_heap_info);

// Only here: takes all but so many bytes of executable RAM, as Wi-Fi and a camera would.
static mp_obj_t leave_executable(mp_obj_t bytes) {
    executable_size = executable_used + (mp_obj_get_int(bytes) & ~3);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(leave_executable_obj, leave_executable);

static const mp_rom_map_elem_t esp32_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_esp32)},
    {MP_ROM_QSTR(MP_QSTR_HEAP_EXEC), MP_ROM_INT(1)},
    {MP_ROM_QSTR(MP_QSTR_idf_heap_info), MP_ROM_PTR(&idf_heap_info_obj)},
    {MP_ROM_QSTR(MP_QSTR_leave_executable), MP_ROM_PTR(&leave_executable_obj)},
};
static MP_DEFINE_CONST_DICT(esp32_globals, esp32_table);
const mp_obj_module_t esp32_module = {{&mp_type_module}, (mp_obj_dict_t *)&esp32_globals};
MP_REGISTER_MODULE(MP_QSTR_esp32, esp32_module);

// With `-icount shift=0` an instruction takes a nanosecond, and de233_fpu ticks at 40 MHz.
uint64_t instructions(void) {
    uint32_t ticks;
    __asm__ volatile("rsr %0, ccount" : "=r"(ticks));
    return 25 * (uint64_t)ticks;
}

void start_alarm(uint32_t after_instructions) { mp_raise_OSError(MP_ENODEV); }

enum { SIM_EXIT = 1, SIM_READ = 3, SIM_WRITE, SIM_OPEN, SIM_CLOSE, SIM_SEEK = 19 };
enum { READ_WRITE = 2, CREATE = 0x40, TRUNCATE = 0x200, APPEND = 0x400 };  // Linux's

static int last_error;

static int simcall(int number, uintptr_t a, uintptr_t b, uintptr_t c) {
    register uintptr_t a2 __asm__("a2") = number, a3 __asm__("a3") = a;
    register uintptr_t a4 __asm__("a4") = b, a5 __asm__("a5") = c;
    __asm__ volatile("encode 0x5100" : "+r"(a2), "+r"(a3) : "r"(a4), "r"(a5) : "memory");
    int result = a2;
    if (result < 0) last_error = a3;
    return result;
}

static int open_file(const char *path, int mode) {
    if (!strcmp(path, ":tt")) return 1;
    int flags = mode & OPEN_WRITE ? CREATE | TRUNCATE : mode & OPEN_APPEND ? CREATE | APPEND : 0;
    return simcall(SIM_OPEN, (uintptr_t)path, flags | (mode ? READ_WRITE : 0), 0644);
}

static int not_moved(int call, int handle, uintptr_t bytes, int count) {
    int moved = simcall(call, handle, bytes, count);
    return moved < 0 ? count : count - moved;
}

static int size_of_file(int handle) {
    int size = simcall(SIM_SEEK, handle, 0, 2);
    simcall(SIM_SEEK, handle, 0, 0);
    return size < 0 ? 0 : size;  // a folder's end lies beyond any int
}

// Arm's semihosting, as far as this machine can answer. It cannot remove, rename or list files.
int host_call(int operation, uintptr_t *arguments) {
    uintptr_t a = arguments[0], b = arguments[1], c = arguments[2];
    switch (operation) {
    case SYS_OPEN: return open_file((const char *)a, b);
    case SYS_CLOSE: return simcall(SIM_CLOSE, a, 0, 0);
    case SYS_WRITE: return not_moved(SIM_WRITE, a, b, c);
    case SYS_READ: return not_moved(SIM_READ, a, b, c);
    case SYS_SEEK: return simcall(SIM_SEEK, a, b, 0);
    case SYS_FLEN: return size_of_file(a);
    case SYS_ERRNO: return last_error;
    case SYS_EXIT_EXTENDED: return simcall(SIM_EXIT, b, 0, 0);
    }
    last_error = MP_EOPNOTSUPP;
    return -1;
}
