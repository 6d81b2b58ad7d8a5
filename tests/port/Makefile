# MicroPython for QEMU's mps2-an500, a Cortex-M7. support/machines.py sets TOP and BUILD.
include $(TOP)/py/mkenv.mk
CROSS_COMPILE = arm-none-eabi-
QSTR_DEFS = qstrdefsport.h
include $(TOP)/py/py.mk

CPU = -mthumb -mcpu=cortex-m7 -mfpu=fpv5-sp-d16 -mfloat-abi=hard
CFLAGS += -I. -I$(TOP) -I$(BUILD) $(CPU) -std=gnu99 -Os -DNDEBUG -Wall -Werror \
	-fsingle-precision-constant -ffunction-sections -fdata-sections
PORT = main.c files.c modules.c faults.c
PORT_O = $(addprefix $(BUILD)/, $(PORT:.c=.o))
SRC_QSTR += $(PORT)
OBJ = $(PY_CORE_O) $(PORT_O) $(BUILD)/shared/runtime/gchelper_generic.o

$(PORT_O): CFLAGS += -Wextra -Wno-unused-parameter

all: $(BUILD)/firmware.elf

$(BUILD)/firmware.elf: $(OBJ) memory.ld
	$(CC) $(CPU) -nostartfiles -T memory.ld -Wl,--gc-sections,--wrap=gc_alloc,--wrap=gc_realloc \
		-o $@ $(OBJ) -lm

include $(TOP)/py/mkrules.mk
