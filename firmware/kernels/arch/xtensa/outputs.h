// Sums to output bytes on an ESP32.
#pragma once

#include "../plain/outputs.h"

// Makes the compiler finish a value here. Stores that follow each other then share one barrier.
#define HOLD(value) ({ __asm__ volatile("" : "+r"(value)); })
