// The kernels of examples/kernels/, loop for loop, for clang to compile.
//
// The float freedoms are Weft's: the command line lets a multiply fuse with an
// add, and REORDER lets a loop that accumulates into one element be reordered.

#define REORDER _Pragma("clang fp reassociate(on)")

// Like Weft's local buffers, this is kept from call to call.
static _Alignas(64) float scratch[2][1 << 22];

void gemm(long m, long p, long n, const float a[restrict m][p],
          const float b[restrict p][n], float c[restrict m][n]) {
  for (long i = 0; i < m; i++) {
    for (long j = 0; j < n; j++) c[i][j] *= 1.25f;
    for (long k = 0; k < p; k++) {
      for (long j = 0; j < n; j++) c[i][j] += 1.5f * a[i][k] * b[k][j];
    }
  }
}

void two_products(long m, long p, long q, long n, const float a[restrict m][p],
                  const float b[restrict p][q], const float c[restrict q][n],
                  float d[restrict m][n]) {
  float (*restrict t)[q] = (void*)scratch[0];
  for (long i = 0; i < m; i++) {
    for (long j = 0; j < q; j++) {
      t[i][j] = 0;
      for (long k = 0; k < p; k++) {
        REORDER t[i][j] += 1.5f * a[i][k] * b[k][j];
      }
    }
  }
  for (long i = 0; i < m; i++) {
    for (long j = 0; j < n; j++) {
      d[i][j] *= 1.25f;
      for (long k = 0; k < q; k++) {
        REORDER d[i][j] += t[i][k] * c[k][j];
      }
    }
  }
}

void atax(long m, long n, const float a[restrict m][n],
          const float x[restrict n], float y[restrict n]) {
  float* restrict t = scratch[0];
  for (long j = 0; j < n; j++) y[j] = 0;
  for (long i = 0; i < m; i++) {
    t[i] = 0;
    for (long j = 0; j < n; j++) {
      REORDER t[i] += a[i][j] * x[j];
    }
    for (long j = 0; j < n; j++) y[j] += a[i][j] * t[i];
  }
}

void mvt(long n, const float a[restrict n][n], const float u[restrict n],
         const float v[restrict n], float x[restrict n], float y[restrict n]) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++) {
      REORDER x[i] += a[i][j] * u[j];
    }
  }
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++) {
      REORDER y[i] += a[j][i] * v[j];
    }
  }
}

void syrk(long n, long m, const float a[restrict n][m],
          float c[restrict n][n]) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j <= i; j++) c[i][j] *= 1.25f;
    for (long k = 0; k < m; k++) {
      for (long j = 0; j <= i; j++) c[i][j] += 1.5f * a[i][k] * a[j][k];
    }
  }
}

void trmm(long m, long n, const float a[restrict m][m],
          float b[restrict m][n]) {
  for (long i = 0; i < m; i++) {
    for (long j = 0; j < n; j++) {
      for (long k = i + 1; k < m; k++) {
        REORDER b[i][j] += a[k][i] * b[k][j];
      }
      b[i][j] *= 1.5f;
    }
  }
}

void jacobi(long n, float a[restrict n][n], float b[restrict n][n]) {
  for (long t = 0; t < 10; t++) {
    for (long i = 1; i < n - 1; i++) {
      for (long j = 1; j < n - 1; j++) {
        b[i][j] = 0.2f * (a[i][j] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j] +
                          a[i - 1][j]);
      }
    }
    for (long i = 1; i < n - 1; i++) {
      for (long j = 1; j < n - 1; j++) {
        a[i][j] = 0.2f * (b[i][j] + b[i][j - 1] + b[i][j + 1] + b[i + 1][j] +
                          b[i - 1][j]);
      }
    }
  }
}

void seidel(long n, float a[restrict n][n]) {
  for (long t = 0; t < 10; t++) {
    for (long i = 1; i < n - 1; i++) {
      for (long j = 1; j < n - 1; j++) {
        a[i][j] = (a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1] +
                   a[i][j - 1] + a[i][j] + a[i][j + 1] + a[i + 1][j - 1] +
                   a[i + 1][j] + a[i + 1][j + 1]) /
                  9;
      }
    }
  }
}

void blur(long h, long w, const float image[restrict h][w],
          float out[restrict h][w]) {
  float (*restrict rows)[w] = (void*)scratch[0];
  for (long y = 0; y < h; y++) {
    for (long x = 1; x < w - 1; x++) {
      rows[y][x] = (image[y][x - 1] + image[y][x] + image[y][x + 1]) / 3;
    }
  }
  for (long y = 1; y < h - 1; y++) {
    for (long x = 1; x < w - 1; x++) {
      out[y][x] = (rows[y - 1][x] + rows[y][x] + rows[y + 1][x]) / 3;
    }
  }
}

void covariance(long n, long m, const float data[restrict n][m],
                float cov[restrict m][m]) {
  float* restrict mean = scratch[0];
  float (*restrict centred)[m] = (void*)scratch[1];
  for (long j = 0; j < m; j++) {
    mean[j] = 0;
    for (long i = 0; i < n; i++) {
      REORDER mean[j] += data[i][j];
    }
    mean[j] /= (float)n;
  }
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < m; j++) centred[i][j] = data[i][j] - mean[j];
  }
  for (long i = 0; i < m; i++) {
    for (long j = 0; j < m; j++) {
      cov[i][j] = 0;
      for (long k = 0; k < n; k++) {
        REORDER cov[i][j] += centred[k][i] * centred[k][j];
      }
      cov[i][j] /= (float)(n - 1);
    }
  }
}
