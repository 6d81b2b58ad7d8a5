// Turns the records whose scores pass into candidates, and a kept one's keypoints into pixels.
#include "postprocess.h"

enum { X, Y, AXES };
enum { MOST_LABEL = 0xFFFF };

// Within two units of the last place, and the same on every CPU. It saturates, and so is finite.
float exponential(float x) {
    enum { HALF_LOG2_E = 1549082005, LN_2 = 1488522236, ONE = 1 << 30, TERMS = 9 };
    int32_t power =
        doubling_high_multiply((int32_t)(clamp_float(x, -87, 80) * 0x1p24f), HALF_LOG2_E);
    // 2^power, whose whole part is a float's exponent. The rest, e^rest, is a Taylor series.
    int32_t rest = doubling_high_multiply((power & 0x7FFFFF) << 8, LN_2), sum = ONE;
    for (uint32_t term = TERMS; term; term--)
        sum = ONE + (int32_t)((uint32_t)doubling_high_multiply(sum, rest) / term);
    return from_bits(((power >> 23) + 126) * (1 << 23) + (((sum >> 6) + 1) >> 1));
}

static APART float logistic(float x) {
    float odds = exponential(x);
    return odds / (1 + odds);
}

// The place, in pixels, that lies `within` the cell which a row stands for.
static APART float in_cell(const Candidates *found, int32_t row, int axis, float within) {
    const Head *head = found->head.pointer;
    const Grid *grid = head->grids;
    uint32_t anchor = head->first_anchor + row, count;
    for (; anchor >= (count = grid->rows * grid->columns * grid->repeats); grid++) anchor -= count;
    uint32_t cell = anchor / grid->repeats, columns = grid->columns;
    int32_t place = axis == X ? cell % columns : cell / columns;
    return ((float)place + within) / (float)(axis == X ? grid->columns : grid->rows) *
           found->size[axis];
}

static APART float anchor_of(const Candidates *found, int32_t row, int axis) {
    const Head *head = found->head.pointer;
    if (!head->anchors.rows) return in_cell(found, row, axis, 0.5f);
    return value_at(&head->anchors, head->first_anchor + row, axis) * found->size[axis];
}

// The greatest coordinate of a record's points, or the least.
static APART float extreme(const Head *head, int32_t row, int axis, bool least) {
    Matrix points;
    memcpy(&points, &head->points, sizeof points);
    if (least) points.scale = -points.scale;
    int32_t count = (uint32_t)points.columns / head->point_length;
    return value_at(&head->points, row, best_column(&points, row, axis, head->point_length, count));
}

static APART void find_corners(const Candidates *found, int32_t row, int32_t anchor,
                               float *corners) {
    const Head *head = found->head.pointer;
    const int32_t form = head->form;
    for (int field = 0; field < 4; field++) {
        int32_t column = anchor * head->record_length + (field ^ (form == CORNERS_YX));
        corners[field] = value_at(&head->boxes, row, column);
    }
    // A box of corners is in pixels if its far corner is, and any other if its centre is.
    const float *telling = form == CENTRED ? corners : corners + AXES;
    bool in_pixels = head->most_fraction < telling[X] || head->most_fraction < telling[Y];
    for (int axis = X; axis < AXES; axis++) {
        float first = corners[axis], second = corners[AXES + axis];
        if (form == MESH) {
            first = extreme(head, row, axis, true), second = extreme(head, row, axis, false);
        } else if (form == DARKNET) {
            first = in_cell(found, row, axis, logistic(first));
            second = exponential(second) * value_at(&head->anchors, anchor, axis);
        } else if (form == ANCHORED) {
            first += anchor_of(found, row, axis);
        } else if (!in_pixels) {
            first *= found->size[axis], second *= found->size[axis];
        }
        bool is_centre = form == CENTRED || form == DARKNET || form == ANCHORED;
        corners[axis] = is_centre ? first + second * -0.5f : first;
        corners[AXES + axis] = is_centre ? first + second * 0.5f : second;
    }
}

// Adds a record whose score has passed, unless suppression is sure to drop it.
static APART void offer(Candidates *found, int32_t row, int32_t column, int32_t records) {
    const Head *head = found->head.pointer;
    const int32_t anchor = head->record_length ? column : 0;
    float score = value_at(&head->scores, row, column);
    if (head->scoring >= LOGIT) score = logistic(score);
    if (score < found->floor && !(found->best < score)) return;

    int32_t label = column - anchor;
    float highest = score;
    if (head->form == CORNERS || head->form == CORNERS_YX) {
        label = (int32_t)clamp_float(value_at(&head->classes, row, 0) + 0.5f, 0, MOST_LABEL);
    } else if (head->classes.columns) {
        int32_t first = anchor * head->record_length;
        int32_t count = head->classes.columns - (records - 1) * head->record_length;
        int32_t best = best_column(&head->classes, row, first, 1, count);
        float of_class = value_at(&head->classes, row, best);
        label = best - first;
        if (head->scoring < LOGIT && highest < of_class) highest = of_class;
        if (head->scoring == LOGIT_TIMES_CLASS) {
            score *= logistic(of_class);
            if (!(logistic(head->limit) < score)) return;
        }
    }
    if (found->best < score) found->best = score;
    if (found->most_score < highest) found->best = highest;

    Candidate *candidate = (Candidate *)found->list.pointer + found->count++;
    candidate->score = head->scoring == CAPPED && 1 < score ? 1 : score;
    candidate->label = head->first_label + label;
    candidate->part = found->part, candidate->row = row;
    find_corners(found, row, anchor, candidate->corners);
}

// Returns the count of candidates.
int32_t decode(Candidates *found) {
    const Head *head = found->head.pointer;
    const Matrix *scores = &head->scores;
    const int32_t end = min32(found->row + ROWS_AT_ONCE, scores->rows);
    const int32_t limit = key_of(scores, head->limit);
    const int32_t records = head->record_length ? scores->columns : 1;
    for (; (found->row = first_row_above(scores, found->row, end, limit)) < end; found->row++) {
        if (found->count + records > found->capacity) return FULL;
        for (int32_t anchor = 0; anchor < records; anchor++) {
            int32_t row = found->row;
            int32_t column = best_column(scores, row, anchor, 1, scores->columns - records + 1);
            if (key_at(scores, row, column) > limit) offer(found, row, column, records);
        }
        if (found->most_score < found->best) return NO_SCORE;
    }
    return end < scores->rows ? UNFINISHED : found->count;
}

// Writes a row's points, with their x and y in the picture's pixels.
int32_t map_points(const Candidates *found) {
    const Head *head = found->head.pointer;
    const int32_t row = found->row, length = head->point_length, columns = head->points.columns;
    // Exports differ on whether points are in the same unit as boxes, so they tell for themselves.
    bool in_fractions = head->form == CENTRED &&
                        !(head->most_fraction < extreme(head, row, X, false)) &&
                        !(head->most_fraction < extreme(head, row, Y, false));
    float *target = found->points.pointer;
    const Matrix *points = &head->points;
    if (points->dtype == 'f' && points->column_stride == sizeof *target)  // as a mesh usually is
        memcpy(target, element(points, row, 0), columns * sizeof *target);
    else
        for (int32_t column = 0; column < columns; column++)
            target[column] = value_at(points, row, column);
    for (int axis = X; axis < AXES; axis++) {
        float scale = found->scale[axis], offset = found->offset[axis];
        if (head->form == ANCHORED) offset += anchor_of(found, row, axis) * scale;
        if (in_fractions) scale *= found->size[axis];
        for (int32_t column = axis; column < columns; column += length)
            target[column] = target[column] * scale + offset;
    }
    return columns;
}
