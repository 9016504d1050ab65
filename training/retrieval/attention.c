/* The inner loop of exact SAN search: for each recipe r and region i,
 *
 *     out[r][i] = sum over j of w[j] / (1 + a[i][j] * b[r][j])
 *
 * A division costs many multiplications, so four fractions are put over one denominator first. The recipes of a tile
 * lie side by side in vector registers, so a recipe's result does not depend on its place.
 */
#include <stddef.h>

#define LANES 32  /* Recipes in a tile */
#define DEPTH 128 /* Columns in a tile, which then stays in the first cache */
#define CAP 1e8f  /* Beyond this a fraction is below rounding, and four such denominators still multiply safely. */

typedef struct {
    float top, bottom;
} Fraction;

static inline Fraction term(float w, float a, float b) {
    float bottom = 1 + a * b;
    return (Fraction){w, bottom < CAP ? bottom : CAP};
}

static inline Fraction add(Fraction x, Fraction y) {
    return (Fraction){x.top * y.bottom + y.top * x.bottom, x.bottom * y.bottom};
}

static inline ptrdiff_t least(ptrdiff_t x, ptrdiff_t y) { return x < y ? x : y; }

static inline void add_tile(float *restrict sums, const float *a, float b[][LANES], const float *w, ptrdiff_t depth) {
    for (ptrdiff_t j = 0; j < depth; j += 4) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            Fraction x = add(term(w[j], a[j], b[j][lane]), term(w[j + 1], a[j + 1], b[j + 1][lane]));
            Fraction y = add(term(w[j + 2], a[j + 2], b[j + 2][lane]), term(w[j + 3], a[j + 3], b[j + 3][lane]));
            Fraction sum = add(x, y);
            sums[lane] += sum.top / sum.bottom;
        }
    }
}

/* a is (m, k), b is (n, k), w is (k) and out is (n, m), all packed by rows. k is a multiple of 4. */
void sum_fractions(float *out, const float *a, const float *b, const float *w, ptrdiff_t n, ptrdiff_t m, ptrdiff_t k,
                   int threads) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (ptrdiff_t first = 0; first < n; first += LANES) {
        ptrdiff_t lanes = least(LANES, n - first);
        _Alignas(64) float tile[DEPTH][LANES], sums[m][LANES];
        __builtin_memset(sums, 0, sizeof sums);
        for (ptrdiff_t start = 0; start < k; start += DEPTH) {
            ptrdiff_t depth = least(DEPTH, k - start);
            for (int lane = 0; lane < LANES; lane++)
                for (ptrdiff_t j = 0; j < depth; j++)
                    tile[j][lane] = b[(first + least(lane, lanes - 1)) * k + start + j];
            for (ptrdiff_t i = 0; i < m; i++) add_tile(sums[i], a + i * k + start, tile, w + start, depth);
        }
        for (ptrdiff_t lane = 0; lane < lanes; lane++)
            for (ptrdiff_t i = 0; i < m; i++) out[(first + lane) * m + i] = sums[i][lane];
    }
}
