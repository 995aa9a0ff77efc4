//===- Plot.h - Rates against size, as SVG --------------------------------===//

#ifndef ACCEL_MACHINE_PLOT_H
#define ACCEL_MACHINE_PLOT_H

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace accel {

inline constexpr std::array SeriesNames{"host", "device, copies included",
                                        "device, inputs resident"};

struct Panel {
  struct Point {
    int64_t N;
    /// In GFLOP/s. Zero if it was not measured.
    std::array<double, SeriesNames.size()> Rates;
  };

  std::string Title;
  std::vector<Point> Points;
};

/// The panels, two to a row, with the same logarithmic axes.
std::string renderSvg(const std::string &Title,
                      const std::vector<Panel> &Panels);

} // namespace accel

#endif // ACCEL_MACHINE_PLOT_H
