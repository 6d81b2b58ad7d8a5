// It loads code as an ESP32 does. See machine.c.
void *copy_to_executable_ram(const void *code, unsigned bytes);
void *as_windowed_call(const void *code);

#define MICROPY_EMIT_XTENSAWIN 1
#define MP_PLAT_COMMIT_EXEC(code, bytes, unused) ((void)unused, copy_to_executable_ram(code, bytes))
#define MICROPY_MAKE_POINTER_CALLABLE(code) as_windowed_call(code)
#define MICROPY_GCREGS_SETJMP 1
#define MICROPY_PY_SYS_PLATFORM "esp32"
#define MICROPY_BANNER_MACHINE "sim with Xtensa"
