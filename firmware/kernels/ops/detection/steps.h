// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#pragma once

#include "job.h"

enum { FINGERPRINT = 0x546d6af };

typedef enum {
    DETECT = 0,
} Kind;

// TFLite_Detection_PostProcess: decodes the best boxes, but for those that overlap a better.
//
// Each of `count` anchors has `code_size` codes and `score_size` scores, of which the last
// `class_count` are those of classes. With a `most_per_class`, only boxes of one class suppress
// each other. Without, all do, and each box that is kept is listed for its `listed` best classes.
typedef struct {
    Step step;
    Operand boxes;  // writes
    Operand classes;  // writes
    Operand scores;  // writes
    Operand found;  // writes
    Operand codes;  // reads
    Operand predictions;  // reads
    Operand anchors;  // reads
    Operand scratch;  // may overwrite
    int32_t count;
    int32_t code_size;
    int32_t score_size;
    int32_t class_count;
    int32_t most;
    int32_t most_per_class;
    int32_t listed;
    float least_score;
    float most_overlap;
    float y_scale;
    float x_scale;
    float height_scale;
    float width_scale;
} DetectStep;
_Static_assert(sizeof(DetectStep) == 104, "Python packs this many bytes");

void run_detect(const Job *job, const DetectStep *p);

Status run_step(const Job *job, const Step *step);
