// What a thunk adds to a small call. Built with -DLIBRARY, this is a BLAS whose
// routines do nothing, each under a second name that accel does not catch. The
// program calls both names, so the difference is the thunk and nothing else.

#include <stdio.h>
#include <time.h>

typedef void Fortran(const char *, const char *, const int *, const int *,
                     const int *, const double *, const double *, const int *,
                     const double *, const int *, const double *, double *,
                     const int *);
typedef void Cblas(int, int, int, int, int, int, double, const double *, int,
                   const double *, int, double, double *, int);

#ifdef LIBRARY

static void nothing(void) {}
void dgemm_(void) __attribute__((alias("nothing")));
void direct_(void) __attribute__((alias("nothing")));
void cblas_dgemm(void) __attribute__((alias("nothing")));
void cblas_direct(void) __attribute__((alias("nothing")));

#else

Fortran dgemm_, direct_;
Cblas cblas_dgemm, cblas_direct;

enum { Calls = 2000000, Rounds = 101 };

static double now(void) {
  struct timespec Time;
  clock_gettime(CLOCK_MONOTONIC, &Time);
  return (double)Time.tv_sec * 1e9 + (double)Time.tv_nsec;
}

#define TIME(Best, Call)                                                       \
  do {                                                                         \
    double Start = now();                                                      \
    for (int I = 0; I < Calls; ++I)                                            \
      (Call);                                                                  \
    double Each = (now() - Start) / Calls;                                     \
    if (Round == 0 || Each < (Best))                                           \
      (Best) = Each;                                                           \
  } while (0)

int main(int Argc, char **Argv) {
  int N = 4;
  double One = 1, X[16] = {0}, Best[4];
  for (int Round = 0; Round < Rounds; ++Round) {
    TIME(Best[0],
         direct_("N", "N", &N, &N, &N, &One, X, &N, X, &N, &One, X, &N));
    TIME(Best[1],
         dgemm_("N", "N", &N, &N, &N, &One, X, &N, X, &N, &One, X, &N));
    TIME(Best[2], cblas_direct(102, 111, 111, N, N, N, 1, X, N, X, N, 1, X, N));
    TIME(Best[3], cblas_dgemm(102, 111, 111, N, N, N, 1, X, N, X, N, 1, X, N));
  }
  for (int I = 0; I < 4; I += 2)
    printf("%-28s %-12s %7.2f %7.2f %+7.2f\n", Argv[Argc - 1],
           I ? "cblas_dgemm" : "dgemm_", Best[I], Best[I + 1],
           Best[I + 1] - Best[I]);
}

#endif
