// Gaussian soft non-maximum suppression, in place, with work that grows as the boxes do.
//
// The waiting candidates are a heap at the start of the list, and the kept ones grow down from its
// end. Scores only fall, so a candidate need not be decayed until it reaches the top of the heap,
// and then only by the kept boxes near it. While it waits, its `link` counts the kept boxes that
// have decayed it. Once it is kept, `link` is the number, from 1, of the last one kept in its cell.
#include "postprocess.h"

// An edge that should be a whole number must not lose a pixel to rounding.
#define NUDGE 0x1p-13f

enum {
    MOST_SORTED = 512,  // OpenMV's sort is quadratic on equal scores, so more keep their own order
    SIDE = 16,          // the cells wrap round after so many, across and down
    PAIRS_AT_ONCE = 1500,
};

static APART void swap(Candidate *a, Candidate *b) {
    int32_t *first = (int32_t *)a, *second = (int32_t *)b;
    for (uint32_t i = 0; i < sizeof *a / sizeof *first; i++) {
        int32_t word = first[i];
        first[i] = second[i], second[i] = word;
    }
}

// Clamps a box to the bounds, in whole pixels. False if nothing is left, or its score is no score.
static bool place(Candidate *box, const float *bounds) {
    int32_t *whole = &box->x;
    for (int axis = 0; axis < 2; axis++) {
        float low = box->corners[axis], high = box->corners[2 + axis];
        if (!(low < high)) return false;
        low = clamp_float(low, bounds[axis], bounds[2 + axis]);
        high = clamp_float(high, bounds[axis], bounds[2 + axis]);
        whole[axis] = (int32_t)(low + NUDGE);
        if (!(whole[2 + axis] = (int32_t)(high - low + NUDGE))) return false;
    }
    box->score += 0.0f;  // -0 becomes 0
    return (uint32_t)box->score_bits <= (uint32_t)bits_of(1);
}

// Best first, with equal scores where MicroPython's unstable quicksort leaves them. Quantised
// scores often tie, and the order of the ties decides which box survives.
static void sort_as_openmv(Candidate *list, int32_t first, int32_t last) {
    while (first < last) {
        int32_t pivot = list[last].score_bits, low = first - 1, high = last;
        for (;;) {
            low++, high--;
            while (low <= high && list[low].score_bits >= pivot) low++;
            while (low < high && list[high].score_bits <= pivot) high--;
            if (low >= high) break;
            swap(&list[low], &list[high]);
        }
        swap(&list[low], &list[last]);
        // Recursing into the shorter side keeps the stack shallow.
        if (high - first < last - low) sort_as_openmv(list, first, high), first = low + 1;
        else sort_as_openmv(list, low + 1, last), last = high;
    }
}

static APART bool is_better(const Candidate *a, const Candidate *b) {
    return a->score_bits == b->score_bits ? a->rank < b->rank : a->score_bits > b->score_bits;
}

static APART void sink(Candidate *heap, int32_t count, int32_t at) {
    for (int32_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && is_better(&heap[child + 1], &heap[child])) child++;
        if (!is_better(&heap[child], &heap[at])) break;
        swap(&heap[child], &heap[at]);
    }
}

static void rank(Candidates *found) {
    Candidate *list = found->list.pointer;
    int32_t count = found->waiting, shift = 0;
    if (count <= MOST_SORTED) sort_as_openmv(list, 0, count - 1);
    for (int32_t at = count; at--;) {
        list[at].rank = at, list[at].link = 0;
        while ((uint32_t)(list[at].w | list[at].h) >> shift > 0 && shift < 31) shift++;
        sink(list, count, at);
    }
    found->cell_shift = shift;  // a cell could hold any box, so those that overlap are neighbours
}

INLINE uint32_t cell_of(const Candidate *box, int32_t shift, int32_t across, int32_t down) {
    return (uint32_t)((box->x >> shift) + across) % SIDE +
           (uint32_t)((box->y >> shift) + down) % SIDE * SIDE;
}

static APART float area(int32_t w, int32_t h) { return (float)w * (float)h; }

static void decay(Candidate *box, const Candidate *by, float sigma) {
    int32_t across = min32(box->x + box->w, by->x + by->w) - max32(box->x, by->x);
    int32_t down = min32(box->y + box->h, by->y + by->h) - max32(box->y, by->y);
    if (across <= 0 || down <= 0) return;
    float shared = area(across, down);
    float overlap = shared / (area(box->w, box->h) + area(by->w, by->h) - shared);
    box->score *= exponential(overlap * overlap / -sigma);
}

static int32_t pick(Candidates *found) {
    Candidate *top = found->list.pointer, *end = top + found->count;  // kept box n is end[-n]
    const int32_t shift = found->cell_shift;
    const bool decays = 0 < found->sigma;
    int32_t last_kept[SIDE * SIDE], pairs = 0;
    memset(last_kept, 0, sizeof last_kept);
    for (int32_t n = 1; n <= found->kept; n++) last_kept[cell_of(&end[-n], shift, 0, 0)] = n;

    // The first pick is kept whatever its score.
    while (found->waiting && !(found->kept && top->score < found->threshold)) {
        if (pairs++ > PAIRS_AT_ONCE) return UNFINISHED;
        int32_t before = top->score_bits;
        bool survives = true;
        for (int32_t near = 0; near < 9 && decays; near++) {
            int32_t n =
                last_kept[cell_of(top, shift, (uint32_t)near % 3 - 1, (uint32_t)near / 3 - 1)];
            for (; n > top->link && survives; n = end[-n].link, pairs++) {
                decay(top, &end[-n], found->sigma);
                survives = !(top->score < found->threshold);
            }
        }
        top->link = found->kept;
        if (top->score_bits == before || !survives) {
            Candidate *leaving = top + --found->waiting;
            swap(top, leaving);
            if (survives) {
                int32_t *last = &last_kept[cell_of(leaving, shift, 0, 0)];
                leaving->link = *last, *last = ++found->kept;
                swap(leaving, &end[-found->kept]);
            }
        }
        sink(top, found->waiting, 0);
    }
    return found->kept;
}

// Returns the count of kept boxes. The best is the last of the list.
int32_t suppress(Candidates *found) {
    if (found->job != PICK) {
        Candidate *list = found->list.pointer;
        found->waiting = found->kept = 0;
        for (Candidate *box = list; box < list + found->count; box++)
            if (found->job == RANK || place(box, found->bounds)) swap(box, &list[found->waiting++]);
        rank(found);
        found->job = PICK;
    }
    return pick(found);
}
