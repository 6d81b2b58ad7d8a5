// Answers 1 if this CPU has the vector instructions of its family's faster blob.
#include <stdint.h>

#ifdef __x86_64__
#include <cpuid.h>

int32_t probe_entry(void *unused) {
    (void)unused;
    uint32_t a, b, c, d;
    __cpuid(0, a, b, c, d);
    if (a < 7) return 0;
    __cpuid(1, a, b, c, d);
    if (!(c & bit_OSXSAVE)) return 0;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & 6) != 6) return 0;  // the system does not save the wide registers
    __cpuid_count(7, 0, a, b, c, d);
    return (b & bit_AVX2) != 0;
}

#else

#define CPUID (*(volatile uint32_t *)0xE000ED00)
#define ID_ISAR3 (*(volatile uint32_t *)0xE000ED6C)

// The firmware's own label tells only of Thumb-2 and the FPU. An M33 may lack the DSP extension.
int32_t probe_entry(void *unused) {
    (void)unused;
    if ((CPUID >> 16 & 0xF) != 0xF) return 0;  // an M0 or M23, which has no feature registers
    return (ID_ISAR3 >> 4 & 0xF) >= 3;
}

#endif
