// Searches a matrix while it is still quantised. No loop here does float arithmetic.
#include "postprocess.h"

enum {
    INFINITY_KEY = 0x7F800000,
    FURTHEST_LIMIT = 0x7FFFFF80,  // the greatest float that an int32_t holds
};

float clamp_float(float value, float low, float high) {
    return !(low < value) ? low : value < high ? value : high;
}

static APART int32_t raw_at(const Matrix *matrix, int32_t row, int32_t column) {
    return load_element(element(matrix, row, column), matrix->dtype);
}

// It is 0 outside the matrix, so a head may leave out what it does not have.
float value_at(const Matrix *matrix, int32_t row, int32_t column) {
    if (row >= matrix->rows || column >= matrix->columns) return 0;
    int32_t raw = raw_at(matrix, row, column);
    int32_t steps = (int32_t)((uint32_t)raw - (uint32_t)matrix->zero_point);
    float value = matrix->dtype == 'f' ? from_bits(raw) : (float)steps;
    return bits_of(matrix->scale) == bits_of(1) ? value : value * matrix->scale;
}

// An exclusive or with this turns the order of keys round, where the scale is negative.
INLINE int32_t reversal(const Matrix *matrix) { return bits_of(matrix->scale) >> 31; }

// Negative floats sort the other way from their bits.
INLINE int32_t float_order(int32_t bits) { return (int32_t)((uint32_t)(bits >> 31) >> 1); }

// NaN is below everything.
int32_t key_at(const Matrix *matrix, int32_t row, int32_t column) {
    int32_t key = raw_at(matrix, row, column);
    if (matrix->dtype == 'f') key ^= float_order(key);
    key ^= reversal(matrix);
    return key > INFINITY_KEY && matrix->dtype == 'f' ? INT32_MIN : key;
}

// The elements whose keys are above this one are those whose real values are above `value`.
int32_t key_of(const Matrix *matrix, float value) {
    float raw = value / __builtin_fabsf(matrix->scale);
    int32_t reversed = reversal(matrix);
    raw += (float)(reversed ? -matrix->zero_point : matrix->zero_point);  // this also ends -0
    if (matrix->dtype == 'f') return bits_of(raw) ^ float_order(bits_of(raw));
    raw = clamp_float(raw, -FURTHEST_LIMIT, FURTHEST_LIMIT);
    int32_t whole = (int32_t)raw;
    return whole - (raw < (float)whole) + reversed;
}

INLINE int32_t count_down(const uint8_t *at, int32_t stride, int32_t count, int32_t mask,
                          int32_t limit, int32_t dtype) {
    do {
        if ((load_element(at, dtype) ^ mask) > limit) break;
        at += stride;
    } while (--count);
    return count;
}

// Of `count` elements, at least one, how many are left from the first that is above the limit.
// A float's key needs no work: the limit's own order serves, since the other sign's cannot matter.
// A NaN may pass.
static APART int32_t left_from_hit(const Matrix *matrix, const uint8_t *at, int32_t stride,
                                   int32_t count, int32_t limit) {
    int32_t mask = reversal(matrix), dtype = matrix->dtype;
    if (dtype == 'f') mask = (mask & INT32_MIN) ^ float_order(limit);
    if (dtype == 'f' || dtype == 'i') return count_down(at, stride, count, mask, limit, 'i');
    if (dtype == 'b') return count_down(at, stride, count, mask, limit, 'b');
    if (dtype == 'B') return count_down(at, stride, count, mask, limit, 'B');
    return count_down(at, stride, count, mask, limit, dtype == 'h' ? 'h' : 'H');
}

// The first of the columns first, first + step and so on that has the largest value.
int32_t best_column(const Matrix *matrix, int32_t row, int32_t first, int32_t step, int32_t count) {
    int32_t best = first, best_key = INT32_MIN, end = first + count * step;
    for (;;) {
        int32_t column = end - count * step, key = key_at(matrix, row, column);
        if (key > best_key) best = column, best_key = key;
        if (!--count) return best;
        count = left_from_hit(matrix, element(matrix, row, column + step),
                              step * matrix->column_stride, count, best_key);
        if (!count) return best;
    }
}

// `end`, if there is none.
int32_t first_row_above(const Matrix *matrix, int32_t row, int32_t end, int32_t limit) {
    const int32_t columns = matrix->columns;
    const int32_t stride = columns == 1 ? matrix->row_stride : matrix->column_stride;
    // Rows whose elements are evenly spaced are searched as one.
    const int32_t together = matrix->row_stride == columns * stride ? end - row : 1;
    for (; row < end; row += together) {
        int32_t count = together * columns;
        uint32_t left = left_from_hit(matrix, element(matrix, row, 0), stride, count, limit);
        if (left) return row + (count - left) / columns;
    }
    return end;
}

// The next row that has an element above the limit, or the count of rows.
int32_t scan(Search *search) {
    const Matrix *matrix = &search->matrix;
    int32_t end = min32(search->row + ROWS_AT_ONCE, matrix->rows);
    int32_t limit = key_of(matrix, search->limit);
    int32_t row = first_row_above(matrix, search->row, end, limit);
    if (row == end) return (search->row = end) < matrix->rows ? UNFINISHED : end;
    search->row = row + 1;
    int32_t column = best_column(matrix, row, 0, 1, matrix->columns);
    return key_at(matrix, row, column) > limit ? row : UNFINISHED;
}

// Writes each row's best column. Of a single column, it writes whether that is above the limit.
int32_t fill_mask(Search *search) {
    const Matrix *matrix = &search->matrix;
    int32_t end = min32(search->row + ROWS_AT_ONCE, matrix->rows);
    int32_t limit = key_of(matrix, search->limit);
    for (int32_t row = search->row; row < end; row++)
        search->target.bytes[row] = matrix->columns == 1
                                        ? key_at(matrix, row, 0) > limit
                                        : (uint8_t)best_column(matrix, row, 0, 1, matrix->columns);
    return (search->row = end) < matrix->rows ? UNFINISHED : end;
}

// Each row is a heat map. Writes the x and y of the middle of its hottest cell, and that value.
int32_t find_peaks(const Search *search) {
    const Matrix *maps = &search->matrix;
    float *target = search->target.pointer;
    for (int32_t row = 0; row < maps->rows; row++) {
        uint32_t cell = best_column(maps, row, 0, 1, maps->columns);
        *target++ = ((float)(int32_t)(cell % search->map_columns) + 0.5f) * search->cell_size[0];
        *target++ = ((float)(int32_t)(cell / search->map_columns) + 0.5f) * search->cell_size[1];
        *target++ = value_at(maps, row, cell);
    }
    return maps->rows;
}
