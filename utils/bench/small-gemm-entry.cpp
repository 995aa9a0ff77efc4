// What it costs to reach a small kernel, and to be declined by one.

#include "small-gemm-race.h"

int main() {
  constexpr int Rounds = 2000;
  Repeat *const Ours = find("./idle-accel.so"), *const Idle =
                                                    find("./idle-plain.so");
  std::printf(
      "Measured: ns that a dgemm takes beyond the call of an empty routine\n");
  for (auto [Title, S] : {std::pair("taken", Shape{1, 1, 1}),
                          {"taken", {3, 3, 3}},
                          {"declined for its volume (target: 2)", {65, 65, 65}},
                          {"declined for its shape (target: 2)", {256, 256, 2}},
                          {"declined for its strides (target: 2)",
                           {.M = 40, .N = 40, .K = 40, .Ld = 512}}}) {
    const Gemm Call = S.call();
    double With = 1e3, Without = 1e3;
    for (int Round = 0; Round < Rounds; ++Round) {
      With = std::min(With, sample(Ours, Call, With));
      Without = std::min(Without, sample(Idle, Call, Without));
    }
    std::printf("%-12s %-38s %5.1f\n", S.sizes().c_str(), Title,
                With - Without);
  }
}
