#include "scenario.h"

static curandGenerator_t seeded(int seed) {
  curandGenerator_t generator;
  OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  OK(curandSetPseudoRandomGeneratorSeed(generator, seed));
  return generator;
}

SCENARIO(the_seed_and_the_offset_decide_the_numbers) {
  unsigned* out = on_device<unsigned>(5);
  const curandGenerator_t first = seeded(1), skipping = seeded(1);
  OK(curandGenerate(first, out, 1));
  OK(curandGenerate(first, out + 1, 1));
  OK(curandSetGeneratorOffset(skipping, 1));
  OK(curandGenerate(skipping, out + 2, 1));
  OK(curandSetGeneratorOffset(first, 0));
  OK(curandGenerate(first, out + 3, 1));
  OK(curandGenerate(seeded(2), out + 4, 1));
  EXPECT(fetch(out) != fetch(out + 1) && fetch(out) != fetch(out + 4));
  EXPECT(fetch(out + 2) == fetch(out + 1) && fetch(out + 3) == fetch(out));
}

SCENARIO(a_new_seed_keeps_the_offset) {
  unsigned* out = on_device<unsigned>(3);
  const curandGenerator_t reseeded = seeded(1);
  OK(curandGenerate(reseeded, out, 1));
  OK(curandSetPseudoRandomGeneratorSeed(reseeded, 2));
  OK(curandGenerate(reseeded, out, 1));
  OK(curandGenerate(seeded(2), out + 1, 2));
  EXPECT(fetch(out) == fetch(out + 2));
}

static bool has_moments(const float* values, int n, double mean, double variance) {
  double sum = 0, squares = 0;
  for (int i = 0; i < n; ++i) {
    const double value = fetch(values + i);
    sum += value;
    squares += (value - mean) * (value - mean);
  }
  return abs(sum / n - mean) < 4 * sqrt(variance / n) && abs(squares / n / variance - 1) < 0.06;
}

SCENARIO(distributions_have_their_moments) {
  const int n = 10000;
  float* out = on_device<float>(n);
  OK(curandGenerateUniform(seeded(1), out, n));
  EXPECT(has_moments(out, n, 0.5, 1.0 / 12));
  OK(curandGenerateNormal(seeded(1), out, n, 3, 2));
  EXPECT(has_moments(out, n, 3, 4));
}

SCENARIO(curand_checks_its_arguments_and_the_device) {
  const curandGenerator_t generator = seeded(1);
  float* out = on_device<float>(3);
  EXPECT(curandGenerateNormal(generator, out, 3, 0, 1) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  EXPECT(curandGenerateUniform(nullptr, out, 3) == CURAND_STATUS_NOT_INITIALIZED);
  OK(curandGenerateUniform(generator, out, 4));
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  EXPECT(curandGenerateUniform(generator, out, 3) == CURAND_STATUS_PREEXISTING_FAILURE);
}
