# QEMU's mps2-an500, a Cortex-M7.
CROSS_COMPILE = arm-none-eabi-
CPU = -mthumb -mcpu=cortex-m7 -mfpu=fpv5-sp-d16 -mfloat-abi=hard
LIBRARIES = -lm
