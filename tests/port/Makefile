# MicroPython for a QEMU machine. support/machines.py sets TOP, BUILD and MACHINE, a folder here.
MACHINE ?= m7
include $(TOP)/py/mkenv.mk
include $(MACHINE)/machine.mk
QSTR_DEFS = qstrdefsport.h
include $(TOP)/py/py.mk

CFLAGS += -I. -I$(MACHINE) -I$(TOP) -I$(BUILD) $(CPU) -std=gnu99 -Os -DNDEBUG -Wall -Werror \
	-fsingle-precision-constant -ffunction-sections -fdata-sections
PORT = main.c files.c modules.c faults.c $(wildcard $(MACHINE)/*.c)
PORT_O = $(addprefix $(BUILD)/, $(PORT:.c=.o))
SRC_QSTR += $(PORT)
OBJ = $(PY_CORE_O) $(if $(FROZEN_MANIFEST),$(BUILD)/frozen_content.o) $(PORT_O) \
	$(BUILD)/shared/runtime/gchelper_generic.o

$(PORT_O): CFLAGS += -Wextra -Wno-unused-parameter

all: $(BUILD)/firmware.elf

$(BUILD)/firmware.elf: $(OBJ) $(MACHINE)/memory.ld
	$(CC) $(CPU) -nostartfiles -T $(MACHINE)/memory.ld -o $@ $(OBJ) $(LIBRARIES) \
		-Wl,--gc-sections,--wrap=gc_alloc,--wrap=gc_realloc

include $(TOP)/py/mkrules.mk
