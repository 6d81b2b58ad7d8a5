#include "postprocess.h"

int32_t postprocess_entry(void *block) {
    switch (*(const int32_t *)block) {
    case DECODE: return decode(block);
    case POINTS: return map_points(block);
    case SCAN: return scan(block);
    case MASK: return fill_mask(block);
    case PEAKS: return find_peaks(block);
    default: return suppress(block);
    }
}
