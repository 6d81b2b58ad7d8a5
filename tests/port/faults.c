// The module `faults`: an allocation that fails, and a timer's interrupt, each at a chosen moment.
#include "machine.h"
#include "py/gc.h"
#include "py/runtime.h"

static mp_int_t allocations_left;

// The linker sends the interpreter's calls here.
void *__real_gc_alloc(size_t bytes, unsigned flags);
void *__wrap_gc_alloc(size_t bytes, unsigned flags) {
    return allocations_left && bytes && !--allocations_left ? NULL : __real_gc_alloc(bytes, flags);
}

void *__real_gc_realloc(void *old, size_t bytes, bool may_move);
void *__wrap_gc_realloc(void *old, size_t bytes, bool may_move) {
    if (allocations_left && bytes && !--allocations_left) return NULL;
    return __real_gc_realloc(old, bytes, may_move);
}

// fail_allocation(n): the nth from now fails, or none for 0. Returns what was left of the last n.
static mp_obj_t fail_allocation(mp_obj_t count) {
    mp_int_t left = allocations_left;
    allocations_left = mp_obj_get_int(count);
    return MP_OBJ_NEW_SMALL_INT(left);
}
static MP_DEFINE_CONST_FUN_OBJ_1(fail_allocation_obj, fail_allocation);

MP_REGISTER_ROOT_POINTER(mp_obj_t timer_callback);

void on_alarm(void) {
    if (MP_STATE_VM(timer_callback) == mp_const_none) mp_sched_keyboard_interrupt();
    else mp_sched_schedule(MP_STATE_VM(timer_callback), mp_const_none);
}

// interrupt(instructions, callback): after so many, schedule the callback; None presses Ctrl-C.
static mp_obj_t interrupt(mp_obj_t instructions, mp_obj_t callback) {
    MP_STATE_VM(timer_callback) = callback;
    start_alarm(mp_obj_get_int(instructions));
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(interrupt_obj, interrupt);

static const mp_rom_map_elem_t faults_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_faults)},
    {MP_ROM_QSTR(MP_QSTR_fail_allocation), MP_ROM_PTR(&fail_allocation_obj)},
    {MP_ROM_QSTR(MP_QSTR_interrupt), MP_ROM_PTR(&interrupt_obj)},
};
static MP_DEFINE_CONST_DICT(faults_globals, faults_table);
const mp_obj_module_t faults_module = {{&mp_type_module}, (mp_obj_dict_t *)&faults_globals};
MP_REGISTER_MODULE(MP_QSTR_faults, faults_module);
