// From a model's outputs to boxes, keypoints and masks. Python packs these structs, in
// ml/native/postprocess.py and scan.py, and has proved that each matrix lies in its buffer.
// host_sim/backend/numpy_postprocess.py does the same work on a PC that cannot run this.
#pragma once

#include "block.h"

// A job returns a count or a row, or else one of these.
enum {
    UNFINISHED = -1,  // call again
    FULL = -2,        // call again, with a longer list
    NO_SCORE = -3,    // the head is another model's: `best` is past `most_score`
};
enum { ROWS_AT_ONCE = 512 };  // so that MicroPython has its turn every million instructions or so

typedef enum { DECODE, PLACE, RANK, PICK, POINTS, SCAN, MASK, PEAKS } Job;

// Some fields of an output's records. A real value is (element - zero_point) * scale.
typedef struct {
    // The first element's address plus 1. MicroPython's collector would take the address itself for
    // a reference, and so a postprocessor would keep its model's arena alive.
    Pointer past_first;
    int32_t dtype, rows, columns, row_stride, column_stride, zero_point;
    float scale;
} Matrix;

// How a record's four numbers make a box.
typedef enum {
    CENTRED,     // x, y, w, h, in pixels or in fractions of the input
    CORNERS,     // left, top, right, bottom, likewise; its class is given as a number
    CORNERS_YX,  // top, left, bottom, right
    DARKNET,     // logits of the place in its cell, and logs of the size over its anchor's
    ANCHORED,    // x, y, w, h in pixels, from its anchor
    MESH,        // it has none: the box just holds its points
} Form;

typedef enum {
    AS_GIVEN,
    CAPPED,  // at 1, which the steps of a quantised score can overshoot
    LOGIT,
    LOGIT_TIMES_CLASS,  // the class's logit counts too
} Scoring;

typedef struct {
    int32_t rows, columns, repeats;
} Grid;

// One kind of record. A row of the matrices holds one record, or one for each anchor of a cell.
typedef struct {
    Matrix scores;   // a column per anchor, or else per class
    Matrix classes;  // no columns if the scores tell the class
    Matrix boxes, points;
    Matrix anchors;  // DARKNET: (w, h) in pixels. ANCHORED: (x, y) in fractions, or no rows
    int32_t form, scoring;
    float limit;          // that an element of `scores` must pass
    float most_fraction;  // a place beyond this is in pixels
    int32_t first_label, first_anchor, point_length;
    int32_t record_length;  // the columns from anchor to anchor, or 0 for one record a row
    Grid grids[];           // whose cells the rows stand for, one grid after another
} Head;

typedef struct {
    union {
        float score;
        int32_t score_bits;  // which sort as the score does, and cost no soft-float call
    };
    union {
        float corners[4];  // until PLACE
        struct {
            int32_t x, y, w, h;
        };
    };
    int32_t label, part, row;
    int32_t rank;  // among equal scores, the lower goes first
    int32_t link;  // see suppress.c
} Candidate;

// The block of DECODE and POINTS, and of PLACE, which goes on to RANK and PICK.
typedef struct {
    int32_t job;
    Pointer head;
    int32_t part, row;          // the head's number, and the row to go on from
    float scale[2], offset[2];  // from the input to the picture
    Pointer points, list;
    int32_t capacity, count;
    float best;        // of the scores so far
    float floor;       // a score below this is decoded only if it is the best so far
    float most_score;  // that an object or a class can have
    float size[2];     // of the model's input
    float threshold, sigma, bounds[4];
    int32_t waiting, kept, cell_shift;
} Candidates;

// The block of SCAN, MASK and PEAKS.
typedef struct {
    int32_t job, row;
    Matrix matrix;
    float limit;
    Pointer target;
    uint32_t map_columns;
    float cell_size[2];
} Search;

// scan.c. A key is an integer that sorts as an element's real value does.
float value_at(const Matrix *matrix, int32_t row, int32_t column);
int32_t key_at(const Matrix *matrix, int32_t row, int32_t column);
int32_t key_of(const Matrix *matrix, float value);
int32_t first_row_above(const Matrix *matrix, int32_t row, int32_t end, int32_t limit);
int32_t best_column(const Matrix *matrix, int32_t row, int32_t first, int32_t step, int32_t count);
int32_t scan(Search *search);
int32_t fill_mask(Search *search);
int32_t find_peaks(const Search *search);

// decode.c
float exponential(float x);
int32_t decode(Candidates *found);
int32_t map_points(const Candidates *found);

// suppress.c
int32_t suppress(Candidates *found);

INLINE const uint8_t *element(const Matrix *matrix, int32_t row, int32_t column) {
    return matrix->past_first.bytes - 1 +
           (row * matrix->row_stride + column * matrix->column_stride);
}

INLINE int32_t bits_of(float value) {
    return (union {
               float value;
               int32_t bits;
           }){.value = value}
        .bits;
}

INLINE float from_bits(int32_t bits) {
    return (union {
               float value;
               int32_t bits;
           }){.bits = bits}
        .value;
}

// NaN gives `low`.
APART float clamp_float(float value, float low, float high);
