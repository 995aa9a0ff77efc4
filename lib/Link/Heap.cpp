//===- Heap.cpp - Linking the pinned heap into a program ------------------===//
//
// runtime/Heap has the code. The program exports its malloc and the rest, so
// that they serve every library too, and they pass on to the next definition
// that the dynamic loader finds.
//
//===----------------------------------------------------------------------===//

#include "Link/Heap.h"

#include "Link/Target.h"

#include "llvm/Support/FileSystem.h"

using namespace accel;

constexpr StringRef Allocator[] = {"malloc",         "calloc",
                                   "realloc",        "reallocarray",
                                   "free",           "memalign",
                                   "valloc",         "aligned_alloc",
                                   "posix_memalign", "malloc_usable_size",
                                   "accel_heap_v1"};
constexpr StringRef Registering[] = {"cuMemHostRegister_v2",
                                     "cudaHostRegister"};
constexpr StringRef SanitizerMark = "__sanitizer_get_allocated_size";

bool accel::mattersToHeap(StringRef Name) {
  return llvm::is_contained(Allocator, Name) ||
         llvm::is_contained(Registering, Name) || Name == SanitizerMark;
}

bool HeapPlan::standsBefore(const Module &Library) const {
  return !Library.name().starts_with("libc.so") &&
         llvm::any_of(Exports, [&](const VersionedName &Export) {
           return Library.findExport(Export.Name);
         });
}

static Error checkOutputSuits(const LinkLine &Line, const Closure &Plain) {
  const Module &Output = Plain.root();
  if (Output.Kind == Module::Library)
    return makeError("a library cannot replace malloc; give the option to the "
                     "program's link, or to accel run");
  if (Output.Kind == Module::StaticExecutable)
    return makeError(
        "a static program cannot load a GPU driver; link without -static");
  if (Output.findDefinition(SanitizerMark) || Plain.findExporter(SanitizerMark))
    return makeError("its sanitizer has to see every allocation");
  for (StringRef Name : Allocator) {
    if (Output.findDefinition(Name))
      return makeError("it defines " + Name +
                       " itself; link its allocator as a shared library");
    if (llvm::is_contained(Line.Wrapped, Name))
      return makeError("the link has a --wrap for " + Name +
                       "; give the option to accel run");
  }
  for (StringRef Name : Registering)
    if (Output.findDefinition(Name))
      return makeError("it uses CUDA itself; pin its arrays with " + Name +
                       ", and accel transfers them directly");
  if (Output.Arch.name().empty() ||
      !llvm::sys::fs::exists(heapLibraryFor(Output.Arch)))
    return makeError("accel has no heap installed for its architecture");
  return Error::success();
}

Expected<HeapPlan> accel::planHeap(const LinkLine &Line, const Closure &Plain) {
  if (Error E = checkOutputSuits(Line, Plain))
    return E;
  HeapPlan Plan;
  for (StringRef Name : llvm::concat<const StringRef>(Allocator, Registering)) {
    VersionedName Export{Name.str(), ""};
    // The C library defines these, and also calls them under its own version.
    for (const Module &Library : Plain.libraries())
      if (const Symbol *Own = Library.findExport(Name);
          Own && !Own->Version.empty())
        Export.Version = Own->Version;
    Plan.Exports.push_back(Export);
  }
  return Plan;
}

Error accel::checkHeap(const Module &Linked) {
  for (StringRef Name : Allocator)
    if (!Linked.findExport(Name))
      return makeError(Name + " would not be exported");
  return Error::success();
}
