// Prints how many GB/s all cores together can write to memory, with streaming stores to huge pages.
#include <immintrin.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(void) {
    const size_t bytes = (size_t)2 << 30;
    __m256i *memory = aligned_alloc(2 << 20, bytes);
    if (!memory) return 1;
    madvise(memory, bytes, MADV_HUGEPAGE);
    double best = 0;
    for (int round = 0; round < 8; round++) {
        const double start = omp_get_wtime();
#pragma omp parallel for schedule(dynamic, 1 << 16)
        for (size_t i = 0; i < bytes / sizeof *memory; i++) _mm256_stream_si256(memory + i, _mm256_set1_epi32(round + 1));
        const double rate = bytes / (omp_get_wtime() - start) / 1e9;
        if (rate > best) best = rate;
    }
    printf("%.1f\n", best);
}
