// The interpreter includes this file. Naming a pin type keeps it from asking for more.
#define mp_hal_pin_obj_t int
#define mp_hal_set_interrupt_char(c) ((void)(c))  // Ctrl-C comes only from faults.c
