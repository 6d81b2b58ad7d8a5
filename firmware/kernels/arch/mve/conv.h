// A tile's multiplications with Helium: 16 products of int8 values in an instruction.
//
// A value less its zero point would not fit in a byte. So the columns hold the values as they are,
// and the zero point times the sum of a filter's weights is taken out of its bias.
#include "../tile.h"
#include "outputs.h"

enum { CHUNK = 16, SPAN = 8, FEWEST_CHANNELS = 1, FEWEST_VALUES = 1 };

INLINE void load_window(const Tile *tile, int32_t lane, const int8_t *from) {
    int8_t *to = (int8_t *)tile->columns + lane * CHUNK;
    int32_t later = tile->chunks - 1, head = tile->head;
    vstrbq_s8(to, vldrbq_z_s8(from, vctp8q(head)));
    for (from += head; later; later--, from += CHUNK)
        vstrbq_s8(to += TILE * CHUNK, vldrbq_s8(from));
}

INLINE void add_span(uint32_t sums[3], const int8_t *values, int32_t zero_point, const int8_t *a,
                     const int8_t *b, const int8_t *c) {
    int16x8_t x = vsubq_n_s16(vldrbq_s16(values), zero_point);
    sums[0] = vmladavaq_s16(sums[0], x, vldrbq_s16(a));
    sums[1] = vmladavaq_s16(sums[1], x, vldrbq_s16(b));
    sums[2] = vmladavaq_s16(sums[2], x, vldrbq_s16(c));
}

// What multiply_channels works from, in the order that it loads it.
typedef struct {
    const void *bias;
    int32_t bias_mask;  // a mask of 0 makes every channel share one value
    const int32_t *multipliers;
    const int8_t *shifts;
    int32_t scale_mask, in_zero_point, out_zero_point;
    int32_t high, channels;
    int32_t low, head;
    const int16_t *columns;
    int32_t later_chunks;
} TileJob;
_Static_assert(sizeof(TileJob) <= sizeof(((Tile *)0)->notes), "it lives there");
_Static_assert(offsetof(TileJob, high) == 28 && offsetof(TileJob, low) == 36 &&
                   offsetof(TileJob, head) == 40,
               "the assembly has these offsets written out");

// r1 weights, r3 values, r9 head, r10 the second chunks, r11 how many follow the first. The first
// stay in q2-q5. Gives the pixels' sums in r0, r2, r4 and r6, and that of the weights in r8.
// Loads and multiplications take turns, so that they overlap.
#define LOAD_FIRST_CHUNKS                \
    "    vctp.8     r9\n"                \
    "    .irp q, q2, q3, q4, q5\n"       \
    "    vldrb.u8   \\q, [r10], #16\n"   \
    "    .endr\n"
#define SUM_FILTER                       \
    "    vpst\n"                         \
    "    vldrbt.u8  q0, [r1]\n"          \
    "    vaddv.s8   r8, q0\n"            \
    "    vmlav.s8   r0, q0, q2\n"        \
    "    add        r1, r9\n"            \
    "    vmlav.s8   r2, q0, q3\n"        \
    "    mov        r3, r10\n"           \
    "    vmlav.s8   r4, q0, q4\n"        \
    "    vmlav.s8   r6, q0, q5\n"        \
    "    wls        lr, r11, 9f\n"       \
    "8:  vldrb.u8   q0, [r1], #16\n"     \
    "    vaddva.s8  r8, q0\n"            \
    "    .irp sum, r0, r2, r4, r6\n"     \
    "    vldrb.u8   q1, [r3], #16\n"     \
    "    vmlava.s8  \\sum, q0, q1\n"     \
    "    .endr\n"                        \
    "    le         lr, 8b\n"            \
    "9:\n"

// A vector holds one channel of the four pixels. The first comes last, and so is stored last.
ASSEMBLY void multiply_channels(const TileJob *job, const int8_t *weights, int8_t *const *outs) {
    __asm__("    push       {r4-r11, lr}\n"
            "    vpush      {d8-d15}\n"
            "    mov        r5, r0\n"
            "    adds       r0, #36\n"
            "    ldm        r0, {r8-r11}\n"
            "    vdup.32    q7, r8\n"
            "    ldm        r2, {r0, r2, r4, r6}\n"
            "    vmov       q6[2], q6[0], r6, r2\n"
            "    vmov       q6[3], q6[1], r4, r0\n"
            "    movs       r7, #0\n"  // the channel
            LOAD_FIRST_CHUNKS
            "1:" SUM_FILTER
            "    vmov       q0[2], q0[0], r6, r2\n"
            "    vmov       q0[3], q0[1], r4, r0\n"
            "    ldm        r5, {r0, r2-r4, r6, r12, lr}\n"
            "    ands       r2, r7\n"
            "    ldr        r0, [r0, r2, lsl #2]\n"
            "    mls        r0, r8, r12, r0\n"
            "    vadd.i32   q0, q0, r0\n"
            "    ands       r6, r7\n"
            "    ldr        r3, [r3, r6, lsl #2]\n"
            "    ldrsb      r4, [r4, r6]\n"
            "    cmp        r4, #0\n"
            "    bge        3f\n"
            "    vqrdmulh.s32 q0, q0, r3\n"
            "    vshr.s32   q1, q0, #31\n"
            "    vadd.i32   q0, q0, q1\n"
            "    vrshl.s32  q0, r4\n"
            "2:  ldrd       r0, r2, [r5, #28]\n"
            "    vadd.i32   q0, q0, lr\n"
            "    vdup.32    q1, r0\n"
            "    vmax.s32   q0, q0, q7\n"
            "    vmin.s32   q0, q0, q1\n"
            "    vstrb.32   q0, [r7, q6]\n"
            "    adds       r7, #1\n"
            "    cmp        r7, r2\n"
            "    bne        1b\n"
            "    vpop       {d8-d15}\n"
            "    pop        {r4-r11, pc}\n"

            "3:  and        r4, #31\n"
            "    vshl.s32   q0, r4\n"
            "    vqrdmulh.s32 q0, q0, r3\n"
            "    b          2b\n");
}

// The pixels' sums, and then that of the weights.
ASSEMBLY void sum_filter(const TileJob *job, const int8_t *weights, uint32_t sums[TILE + 1]) {
    __asm__("    push       {r4-r11, lr}\n"
            "    vpush      {d8-d11}\n"
            "    mov        r5, r2\n"
            "    adds       r0, #40\n"
            "    ldm        r0, {r9-r11}\n"
            LOAD_FIRST_CHUNKS
            SUM_FILTER
            "    stm        r5, {r0, r2, r4, r6, r8}\n"
            "    vpop       {d8-d11}\n"
            "    pop        {r4-r11, pc}\n");
}

INLINE const TileJob *job_of(Tile *tile) {
    static const int32_t no_bias = 0;
    const Conv *c = tile->conv;
    if (!tile->notes[0])
        *(TileJob *)tile->notes = (TileJob){
            .bias = c->bias ? c->bias : &no_bias,
            .bias_mask = c->bias ? -1 : 0,
            .multipliers = c->multipliers,
            .shifts = c->shifts,
            .scale_mask = -c->per_channel,
            .in_zero_point = c->in_zero_point,
            .out_zero_point = c->out_zero_point,
            .high = c->high,
            .channels = c->out_channels,
            .low = c->low,
            .head = tile->head,
            .columns = tile->columns,
            .later_chunks = tile->chunks - 1,
        };
    return (const TileJob *)tile->notes;
}

INLINE void add_filter(Tile *tile, const int8_t *weights, uint32_t sums[TILE]) {
    uint32_t more[TILE + 1];
    sum_filter(job_of(tile), weights, more);
    for (int32_t lane = 0; lane < TILE; lane++)
        sums[lane] += more[lane] - tile->conv->in_zero_point * more[TILE];
}

NOINLINE void multiply(Tile *tile) {
    multiply_channels(job_of(tile), tile->conv->weights, tile->outs);
}
