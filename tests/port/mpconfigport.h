// The language as a stock board has it: 31-bit small ints, long ints and single-precision floats.
#include <alloca.h>
#include <stdint.h>

#include "machine_config.h"

#define MICROPY_CONFIG_ROM_LEVEL MICROPY_CONFIG_ROM_LEVEL_EXTRA_FEATURES
#define MICROPY_LONGINT_IMPL MICROPY_LONGINT_IMPL_MPZ
#define MICROPY_FLOAT_IMPL MICROPY_FLOAT_IMPL_FLOAT
#define MICROPY_ENABLE_GC 1
#define MICROPY_PERSISTENT_CODE_LOAD 1
#define MICROPY_OPT_COMPUTED_GOTO 1
#define MICROPY_HAS_FILE_READER 1
#define MICROPY_ALLOC_PATH_MAX 256

// There is no console to read from.
#define MICROPY_HELPER_REPL 0
#define MICROPY_PY_BUILTINS_HELP 0
#define MICROPY_PY_BUILTINS_INPUT 0
#define MICROPY_PY_SYS_PS1_PS2 0
#define MICROPY_PY_SYS_STDFILES 0

#define MP_STATE_PORT MP_STATE_VM
#define MP_SSIZE_MAX INT32_MAX

typedef int32_t mp_int_t;
typedef uint32_t mp_uint_t;
typedef long mp_off_t;
