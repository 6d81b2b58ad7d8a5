#include "imaging.h"

// Two blobs, since a model that is given arrays needs no resampling.
int32_t imaging_entry(void *block) { return resample(block); }
int32_t convert_entry(void *block) { return convert(block); }
