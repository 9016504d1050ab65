/* One 32-bit query's products with the half-precision rows of an index, each widened as it is read. Needs AVX2. */
#include <immintrin.h>
#include <stddef.h>

#define SUMS 4     /* Vectors of 8 sums that grow side by side, so that no addition waits for the last */
#define AHEAD 2048 /* Numbers between the one that is read and the one that is asked of memory */

/* index is (n, k), packed by rows, query is (k) and out is (n). */
void products(float *out, const unsigned short *index, const float *query, ptrdiff_t n, ptrdiff_t k, int threads) {
#pragma omp parallel for num_threads(threads)
    for (ptrdiff_t r = 0; r < n; r++) {
        const unsigned short *row = index + r * k;
        __m256 sums[SUMS] = {0};
        ptrdiff_t j = 0;
        while (j + 8 * SUMS <= k) {
            __builtin_prefetch(row + j + AHEAD);
            for (int s = 0; s < SUMS; s++, j += 8)
                sums[s] += _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(row + j))) * _mm256_loadu_ps(query + j);
        }
        float total = 0;
        for (; j < k; j++) total += _cvtsh_ss(row[j]) * query[j];
        for (int s = 1; s < SUMS; s++) sums[0] += sums[s];
        for (int lane = 0; lane < 8; lane++) total += sums[0][lane];
        out[r] = total;
    }
}
