// Applies each function of float_math.h to each case's first float.
#include "float_math.h"

typedef struct {
    float x, exp, expm1, log, logistic, tanh, erfc, root;
} Case;

typedef struct {
    int32_t label, count;
    Case cases[];
} Cases;

int32_t harness_entry(void *block) {
    Cases *all = block;
    for (Case *c = all->cases; c < all->cases + all->count; c++) {
        c->exp = exp_of(c->x), c->expm1 = expm1_of(c->x), c->log = log_of(c->x);
        c->logistic = logistic_of(c->x), c->tanh = tanh_of(c->x), c->erfc = erfc_of(c->x);
        c->root = square_root(c->x);
    }
    return 0;
}
