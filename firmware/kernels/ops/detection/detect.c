// TFLite_Detection_PostProcess. It takes the best score that is left, again and again, and stops
// when the outputs are full. So it sorts nothing, and decodes only the boxes that it looks at.
#include "float_math.h"
#include "steps.h"

enum { NONE = -1 };

typedef struct {
    float top, left, bottom, right;
} Box;

typedef struct {
    const DetectStep *p;
    const int8_t *predictions;
    int32_t *waiting;  // for each anchor, its best class that has not been tried
    Box *boxes;
    float *classes, *scores;
    int32_t filled;
} Search;

INLINE float item(const int8_t *floats, int32_t index) { return float_at(floats + 4 * index); }

INLINE float score_of(const Search *s, int32_t anchor, int32_t label) {
    return item(s->predictions, (anchor + 1) * s->p->score_size - s->p->class_count + label);
}

// In the order of falling scores, and among equals that of the classes. After NONE, the first.
static int32_t class_after(const Search *s, int32_t anchor, int32_t previous) {
    float ceiling = previous == NONE ? float_of(INFINITY_BITS) : score_of(s, anchor, previous);
    float best = 0;
    int32_t found = NONE;
    for (int32_t label = 0; label < s->p->class_count; label++) {
        float score = score_of(s, anchor, label);
        bool follows = label > previous ? score <= ceiling : score < ceiling;
        if (follows && (found == NONE || score > best)) best = score, found = label;
    }
    return found;
}

static void wait_with(const Search *s, int32_t anchor, int32_t label) {
    bool passes = label != NONE && score_of(s, anchor, label) >= s->p->least_score;
    s->waiting[anchor] = passes ? label : NONE;
}

// Of equals it takes the first anchor, or where classes are kept apart the first class.
static int32_t best_anchor(const Search *s) {
    int32_t found = NONE;
    float best = 0;
    for (int32_t anchor = 0; anchor < s->p->count; anchor++) {
        int32_t label = s->waiting[anchor];
        if (label == NONE) continue;
        float score = score_of(s, anchor, label);
        if (found == NONE || score > best ||
            (s->p->most_per_class && score == best && label < s->waiting[found]))
            best = score, found = anchor;
    }
    return found;
}

// Codes and anchors are both (y, x, height, width), of the centre.
static Box decoded(const Job *job, const DetectStep *p, int32_t index) {
    const int8_t *code = (int8_t *)data_of(job, p->codes) + 4 * p->code_size * index;
    const int8_t *anchor = (int8_t *)data_of(job, p->anchors) + sizeof(Box) * index;
    float height = item(anchor, 2), width = item(anchor, 3);
    float y = item(code, 0) / p->y_scale * height + item(anchor, 0);
    float x = item(code, 1) / p->x_scale * width + item(anchor, 1);
    height *= exp_of(item(code, 2) / p->height_scale) / 2;
    width *= exp_of(item(code, 3) / p->width_scale) / 2;
    return (Box){y - height, x - width, y + height, x + width};
}

INLINE float area_of(const Box *box) { return (box->bottom - box->top) * (box->right - box->left); }

static float overlap(const Box *a, const Box *b) {
    if (area_of(a) <= 0 || area_of(b) <= 0) return 0;
    float height = smaller(a->bottom, b->bottom) - larger(a->top, b->top);
    float width = smaller(a->right, b->right) - larger(a->left, b->left);
    float shared = larger(height, 0) * larger(width, 0);
    return shared / (area_of(a) + area_of(b) - shared);
}

static bool is_suppressed(const Search *s, const Box *box, int32_t label) {
    int32_t rivals = 0, most = s->p->most_per_class;
    for (int32_t i = 0; i < s->filled; i += s->p->listed) {
        if (most && s->classes[i] != (float)label) continue;
        if (++rivals == most || overlap(&s->boxes[i], box) > s->p->most_overlap) return true;
    }
    return false;
}

void run_detect(const Job *job, const DetectStep *p) {
    int32_t room = p->most * p->listed, found = 0;
    Search s = {
        .p = p,
        .predictions = data_of(job, p->predictions),
        .waiting = data_of(job, p->scratch),
        .boxes = memset(data_of(job, p->boxes), 0, room * sizeof(Box)),
        .classes = memset(data_of(job, p->classes), 0, room * sizeof(float)),
        .scores = memset(data_of(job, p->scores), 0, room * sizeof(float)),
    };
    for (int32_t i = 0; i < p->count; i++) wait_with(&s, i, class_after(&s, i, NONE));
    for (int32_t anchor; found < p->most && (anchor = best_anchor(&s)) != NONE;) {
        int32_t label = s.waiting[anchor];
        wait_with(&s, anchor, p->most_per_class ? class_after(&s, anchor, label) : NONE);
        Box box = decoded(job, p, anchor);
        if (is_suppressed(&s, &box, label)) continue;
        for (int32_t i = s.filled; i < s.filled + p->listed && label != NONE; i++) {
            s.boxes[i] = box;
            s.classes[i] = (float)label;
            s.scores[i] = score_of(&s, anchor, label);
            label = class_after(&s, anchor, label);
        }
        s.filled += p->listed, found++;
    }
    *(float *)data_of(job, p->found) = (float)found;
}
