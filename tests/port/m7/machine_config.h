#define MICROPY_EMIT_THUMB 1
#define MICROPY_MAKE_POINTER_CALLABLE(p) ((void *)((uintptr_t)(p) | 1))
#define MICROPY_PY_SYS_PLATFORM "qemu"
#define MICROPY_BANNER_MACHINE "mps2-an500 with Cortex-M7"
