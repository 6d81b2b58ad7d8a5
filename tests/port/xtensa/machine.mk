# QEMU's Xtensa `sim`. The libraries are Debian's for the ESP8266, less what that chip has in ROM.
CROSS_COMPILE = xtensa-lx106-elf-
KERNELS = ../../firmware/kernels
LIBC = /usr/lib/xtensa-lx106-elf
CPU = -isystem $(LIBC)/include -I$(KERNELS)/blob -Wa,-I$(KERNELS)/arch/xtensa,$(KERNELS)/arch/xtensa/instructions.inc
LIBRARIES = -nostdlib -L$(LIBC)/lib -Wl,--start-group -lc -lgcc -Wl,--end-group
