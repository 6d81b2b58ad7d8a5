// As much of `time`, `machine` and `uctypes` as the tests need, and an instruction counter.
#include "machine.h"
#include "py/runtime.h"
#include "py/smallint.h"

static mp_obj_t ticks(uint32_t nanoseconds) {
    return MP_OBJ_NEW_SMALL_INT(instructions() / nanoseconds & MP_SMALL_INT_POSITIVE_MASK);
}

static mp_obj_t ticks_ms(void) { return ticks(1000000); }
static MP_DEFINE_CONST_FUN_OBJ_0(ticks_ms_obj, ticks_ms);

static mp_obj_t ticks_us(void) { return ticks(1000); }
static MP_DEFINE_CONST_FUN_OBJ_0(ticks_us_obj, ticks_us);

static mp_obj_t ticks_diff(mp_obj_t end, mp_obj_t start) {
    return MP_OBJ_NEW_SMALL_INT((mp_obj_get_int(end) - mp_obj_get_int(start)) << 2 >> 2);
}
static MP_DEFINE_CONST_FUN_OBJ_2(ticks_diff_obj, ticks_diff);

static const mp_rom_map_elem_t time_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_time)},
    {MP_ROM_QSTR(MP_QSTR_ticks_ms), MP_ROM_PTR(&ticks_ms_obj)},
    {MP_ROM_QSTR(MP_QSTR_ticks_us), MP_ROM_PTR(&ticks_us_obj)},
    {MP_ROM_QSTR(MP_QSTR_ticks_diff), MP_ROM_PTR(&ticks_diff_obj)},
};
static MP_DEFINE_CONST_DICT(time_globals, time_table);
const mp_obj_module_t time_module = {{&mp_type_module}, (mp_obj_dict_t *)&time_globals};
MP_REGISTER_MODULE(MP_QSTR_time, time_module);

static mp_obj_t machine_instructions(void) { return mp_obj_new_int_from_ull(instructions()); }
static MP_DEFINE_CONST_FUN_OBJ_0(machine_instructions_obj, machine_instructions);

static mp_obj_t word_at(mp_obj_t self, mp_obj_t address, mp_obj_t value) {
    if (value != MP_OBJ_SENTINEL) return MP_OBJ_NULL;  // it can only be read
    return mp_obj_new_int(*(volatile int32_t *)mp_obj_get_int_truncated(address));
}
static MP_DEFINE_CONST_OBJ_TYPE(memory_type, MP_QSTR_mem, MP_TYPE_FLAG_NONE, subscr, word_at);
static const mp_obj_base_t mem32 = {&memory_type};

static const mp_rom_map_elem_t machine_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_machine)},
    {MP_ROM_QSTR(MP_QSTR_instructions), MP_ROM_PTR(&machine_instructions_obj)},
    {MP_ROM_QSTR(MP_QSTR_mem32), MP_ROM_PTR(&mem32)},
};
static MP_DEFINE_CONST_DICT(machine_globals, machine_table);
const mp_obj_module_t machine_module = {{&mp_type_module}, (mp_obj_dict_t *)&machine_globals};
MP_REGISTER_MODULE(MP_QSTR_machine, machine_module);

static mp_obj_t addressof(mp_obj_t object) {
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(object, &buffer, MP_BUFFER_READ);
    return mp_obj_new_int_from_uint((uintptr_t)buffer.buf);
}
static MP_DEFINE_CONST_FUN_OBJ_1(addressof_obj, addressof);

static mp_obj_t bytearray_at(mp_obj_t address, mp_obj_t size) {
    void *bytes = (void *)mp_obj_get_int_truncated(address);
    return mp_obj_new_bytearray_by_ref(mp_obj_get_int(size), bytes);
}
static MP_DEFINE_CONST_FUN_OBJ_2(bytearray_at_obj, bytearray_at);

static const mp_rom_map_elem_t uctypes_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR_uctypes)},
    {MP_ROM_QSTR(MP_QSTR_addressof), MP_ROM_PTR(&addressof_obj)},
    {MP_ROM_QSTR(MP_QSTR_bytearray_at), MP_ROM_PTR(&bytearray_at_obj)},
};
static MP_DEFINE_CONST_DICT(uctypes_globals, uctypes_table);
const mp_obj_module_t mp_module_uctypes = {{&mp_type_module}, (mp_obj_dict_t *)&uctypes_globals};
MP_REGISTER_MODULE(MP_QSTR_uctypes, mp_module_uctypes);
