//===- DevicePlan.cpp - A call as uploads, kernels and commits ------------===//

#include "Plan/DevicePlan.h"

using namespace accel;

/// With \p IsOneRun, whatever lies between the columns travels too.
static Copy copyOf(const Transfer &T, std::byte *Host, int64_t HostLd,
                   bool IsOneRun) {
  const auto Size = size_t(sizeOf(T.Element));
  const size_t Offset = T.OnDevice.Offset * Size;
  const size_t Width = T.Area.Rows.size() * Size, Count = T.Area.Columns.size();
  if (!IsOneRun)
    return {Host,  HostLd * Size, Offset,       T.OnDevice.Ld * Size,
            Width, Count,         T.OnDevice.In};
  const size_t All = HostLd * Size * (Count - 1) + Width;
  return {Host, All, Offset, All, All, 1, T.OnDevice.In};
}

Copy Transfer::copy(std::byte *Staged) const {
  return copyOf(*this, Staged, StagingLd, StagingLd == OnDevice.Ld);
}

Copy Transfer::copy(const MatrixRef &X) const {
  return copyOf(*this, X.at(Area.Rows.Begin, Area.Columns.Begin), X.Ld,
                X.Ld == OnDevice.Ld && X.Ld == Area.Rows.size());
}

Transfer Transfer::band(Range Rows) const {
  if (Rows == Area.Rows)
    return *this;
  Transfer Part = *this;
  Part.Area.Rows = Rows;
  Part.OnDevice.Offset += Rows.Begin - Area.Rows.Begin;
  Part.StagingLd = Rows.size();
  return Part;
}

std::pair<Transfer, Transfer> Transfer::splitAtDiagonal(Shape Form) const {
  const auto [Top, Bottom] = Area.Rows;
  if (Form.Referenced == Shape::Full)
    return {*this, band({})};
  if (Form.Referenced == Shape::Lower) {
    const int64_t Cut = std::clamp(Area.Columns.End, Top, Bottom);
    return {band({Cut, Bottom}), band({Top, Cut})};
  }
  const int64_t Cut = std::clamp(Area.Columns.Begin, Top, Bottom);
  return {band({Top, Cut}), band({Cut, Bottom})};
}

void DevicePlan::follow(const Route &Chosen, const Call &C) {
  Via = Chosen;
  for (Operand Op : AllMatrices)
    if (Via.direct()[Op])
      Pinned[Op] = C[Op].joined();
}
