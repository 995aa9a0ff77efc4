//===- Receipt.h - Whether a link reached accel-ld ------------------------===//
//
// A compiler may run a linker of its own choosing and pass accel-ld by. The
// wrapper finds out through a pipe that accel-ld reopens from /proc. That needs
// no file, and works through drivers that close inherited descriptors.
//
//===----------------------------------------------------------------------===//

#ifndef ACCEL_SUPPORT_RECEIPT_H
#define ACCEL_SUPPORT_RECEIPT_H

namespace accel {

class Receipt {
public:
  /// Asks for a receipt from the processes that are started from now on.
  Receipt();
  ~Receipt();
  Receipt(const Receipt &) = delete;
  Receipt &operator=(const Receipt &) = delete;

  /// False unless it is certain that nobody signed.
  bool isMissing() const;

  /// Whether a wrapper further out has asked already.
  static bool isRequested();

  static void sign();

private:
  int Pipe[2] = {-1, -1};
  bool Works = false;
};

} // namespace accel

#endif // ACCEL_SUPPORT_RECEIPT_H
