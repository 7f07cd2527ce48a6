/* Writes rows of ten REALs: a, b, c, d, then a+c, a*c, the lesser and the greater of a and c,
 * and the two parts of (a+bi)(c+di). */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static REAL scaled(REAL x, int power) {
  REAL factor = power < 0 ? 0.5 : 2;
  for (power = abs(power); power; power /= 2, factor *= factor)
    if (power % 2) x *= factor;
  return x;
}

/* Long runs of equal bits, near a given power of two, bring out ties, carries and cancellation. */
static REAL awkward(int power) {
  static const REAL special[] = {0, INFINITY, NAN, 1};
  REAL x = 1, sign = rand() % 2 ? 1 : -1;
  if (rand() % 12 == 0) return sign * special[rand() % 4];
  for (int terms = rand() % 6; terms; terms--)
    x += scaled(rand() % 2 ? rand() / 0x1p31 : -0.5, -(rand() % 116));
  return sign * scaled(scaled(x, power / 2), power / 2 + (rand() % 2 ? 0 : rand() % 240 - 120));
}

int main(void) {
  static const int powers[] = {0, 0, 8191, -8191, -8230, 16383, -16382, -16430};
  for (int i = 0; i < 50000; i++) {
    int power = powers[rand() % 8];
    REAL a = awkward(power), b = awkward(power), c = awkward(rand() % 4 ? power : 0), d = awkward(power);
    int nan = a != a || c != c, less = a < c || (a == c && signbit(a));
    REAL row[] = {a, b, c, d, a + c, a * c, nan ? NAN : less ? a : c, nan ? NAN : less ? c : a,
                  a * c - b * d, a * d + b * c};
    fwrite(row, sizeof row, 1, stdout);
  }
  return 0;
}
