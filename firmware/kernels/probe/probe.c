// Answers with the features of this CPU. The build defines HAS_NAME for each, from cpus.py.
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
    return b & bit_AVX2 ? HAS_AVX2 : 0;
}

#elif defined(__XTENSA__)

// Values of CONFIGID0. The S2, like any core that is not known, gets the plain kernels.
#define ESP32 0xC2BCFFFE
#define ESP32_S3 0xC2F0FFFE
#define QEMU_DE233_FPU 0xC1039286  // which plays them in the tests

int32_t probe_entry(void *unused) {
    (void)unused;
    uint32_t core;
    __asm__("rsr %0, 176" : "=r"(core));
    return core == ESP32 || core == ESP32_S3 || core == QEMU_DE233_FPU ? HAS_MAC16 | HAS_FPU : 0;
}

#else

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CPUID REGISTER(0xE000ED00)
#define ID_ISAR3 REGISTER(0xE000ED6C)
#define CPACR REGISTER(0xE000ED88)
#define FPCCR REGISTER(0xE000EF34)
#define MVFR0 REGISTER(0xE000EF40)
#define MVFR1 REGISTER(0xE000EF44)

static uint32_t field(uint32_t word, int32_t lowest_bit) { return word >> lowest_bit & 0xF; }

// The firmware's own label tells only of Thumb-2 and the FPU. An M33 may lack the DSP extension,
// and an M55 Helium.
int32_t probe_entry(void *unused) {
    (void)unused;
    if (field(CPUID, 16) != 0xF) return 0;  // an M0 or M23, which has no feature registers
    int32_t features = field(ID_ISAR3, 4) >= 3 ? HAS_DSP : 0;
    // The FPU's registers are Helium's too. The firmware must have switched them on, and have
    // interrupts save them.
    if (field(CPACR, 20) != 0xF || !(FPCCR >> 31)) return features;
    if (field(MVFR0, 4)) features |= HAS_FPU;
    if (field(MVFR1, 8)) features |= HAS_HELIUM;
    return features;
}

#endif
