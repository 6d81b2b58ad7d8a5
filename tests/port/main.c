// Runs one script and exits. The file ../command has a line each: heap bytes, sys.path, sys.argv.
#include <stdlib.h>

#include "machine.h"
#include "py/compile.h"
#include "py/gc.h"
#include "py/mphal.h"
#include "py/runtime.h"
#include "py/stackctrl.h"
#include "semihosting.h"
#include "shared/runtime/gchelper.h"

#define STACK_BYTES (16 * 1024)

static int console;

static NORETURN void stop(int status) {
    for (;;) HOST(SYS_EXIT_EXTENDED, 0x20026, status, 0);
}

void fault(void) {
    mp_print_str(&mp_plat_print, "hard fault\n");
    stop(70);
}

void nlr_jump_fail(void *value) { fault(); }

mp_uint_t mp_hal_stdout_tx_strn(const char *text, size_t length) {
    return length - HOST(SYS_WRITE, console, text, length);
}

void mp_hal_stdout_tx_strn_cooked(const char *text, size_t length) {
    mp_hal_stdout_tx_strn(text, length);
}

void gc_collect(void) {
    gc_collect_start();
    gc_helper_collect_regs_and_stack();
    gc_collect_end();
}

static void append_all(mp_obj_t list, char *text, const char *separator) {
    while (text) {
        const char *item = strsep(&text, separator);
        mp_obj_list_append(list, mp_obj_new_str(item, strlen(item)));
    }
}

static int run(qstr script) {
    nlr_buf_t handler;
    if (nlr_push(&handler) == 0) {
        mp_store_global(MP_QSTR___file__, MP_OBJ_NEW_QSTR(script));
        mp_parse_tree_t tree = mp_parse(mp_lexer_new_from_file(script), MP_PARSE_FILE_INPUT);
        mp_call_function_0(mp_compile(&tree, script, false));
        nlr_pop();
        return 0;
    }
    mp_obj_t error = MP_OBJ_FROM_PTR(handler.ret_val);
    if (mp_obj_is_type(error, &mp_type_SystemExit))
        return mp_obj_is_true(mp_obj_exception_get_value(error));
    mp_obj_print_exception(&mp_plat_print, error);
    return 1;
}

static __attribute__((noinline)) int start(void) {
    static char command[4096];
    char *rest = command;
    console = host_open(":tt", OPEN_WRITE);
    HOST(SYS_READ, host_open("../command", OPEN_READ), command, sizeof command - 1);
    mp_stack_set_top(stack_top);
    mp_stack_set_limit(STACK_BYTES);
    gc_init(heap_start, heap_start + atoi(strsep(&rest, "\n")));
    mp_init();
    append_all(mp_sys_path, strsep(&rest, "\n"), ":");
    append_all(mp_sys_argv, rest, "\n");
    return run(qstr_from_str(rest));
}

void boot(void) { stop(start()); }
