#include "imaging.h"

int32_t imaging_entry(void *block) {
    return *(const int32_t *)block == RESAMPLE ? resample(block) : convert(block);
}
