#include "imaging.h"

int32_t imaging_entry(void *block) {
    if (*(const int32_t *)block == RESAMPLE) resample(block);
    else convert(block);
    return 0;
}
