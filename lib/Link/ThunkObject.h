//===- ThunkObject.h - The object that holds a plan's thunks --------------===//

#ifndef ACCEL_LINK_THUNKOBJECT_H
#define ACCEL_LINK_THUNKOBJECT_H

#include "Link/Plan.h"

namespace accel {

/// The hidden name that a static routine gets under Method::Rename.
inline std::string hostNameOf(const std::string &Symbol) {
  return "__accel_host_" + Symbol;
}

struct AddedObjects {
  /// The thunks, and the note that records the plan.
  std::string Thunks;
  /// A mention of each restricted symbol, with its new visibility.
  std::string Visibility;
};

/// Builds the objects from the templates in the archive \p ThunkLibrary.
Expected<AddedObjects> buildObjects(const LinkPlan &Plan,
                                    StringRef ThunkLibrary,
                                    StringRef RuntimeDirectory);

} // namespace accel

#endif // ACCEL_LINK_THUNKOBJECT_H
