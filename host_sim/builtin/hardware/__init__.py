"""`machine` and `pyb`: peripherals that record what a script does and give what is supplied."""
