//===- Driver.cpp - The simulated libcuda.so.1 ----------------------------===//
//
// cuda.h's macros give these functions their _v2 names, and its declarations
// check their signatures.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine.h"

#include <cstdio>
#include <cstring>
#include <optional>
#include <utility>

using namespace accel::sim;

#define SIMULATE(...)                                                          \
  Machine &M = Machine::get();                                                 \
  return M.call(__func__, [&]() -> CUresult __VA_ARGS__)

constexpr size_t MaxPitch = INT32_MAX;

static CUresult badHandle(Machine &M) {
  return M.reject("not a live handle of the current context",
                  CUDA_ERROR_INVALID_HANDLE);
}

static CUresult noContext(Machine &M) {
  return M.reject("no context is current", CUDA_ERROR_INVALID_CONTEXT);
}

static CUresult badDevice(Machine &M) {
  return M.reject("no such device", CUDA_ERROR_INVALID_DEVICE);
}

template <class T, class U> static CUresult give(T *Result, U Value) {
  *Result = T(Value);
  return CUDA_SUCCESS;
}

static CUresult copy(Machine &M, const CUDA_MEMCPY2D &C, CUstream Handle) {
  CUstream Stream = M.checked(Handle);
  if (!Stream)
    return badHandle(M);
  bool Up = C.srcMemoryType == CU_MEMORYTYPE_HOST;
  if ((Up ? C.dstMemoryType : C.srcMemoryType) != CU_MEMORYTYPE_DEVICE ||
      (!Up && C.dstMemoryType != CU_MEMORYTYPE_HOST) || C.srcXInBytes ||
      C.srcY || C.dstXInBytes || C.dstY)
    return M.reject("this kind of copy is not simulated",
                    CUDA_ERROR_NOT_SUPPORTED);
  if (C.Height == 0 || C.WidthInBytes == 0)
    return CUDA_SUCCESS;
  if (C.Height > 1 && (std::min(C.srcPitch, C.dstPitch) < C.WidthInBytes ||
                       std::max(C.srcPitch, C.dstPitch) > MaxPitch))
    return M.reject("a pitch is below the width or above the limit");

  auto Span = [&](size_t Pitch) {
    return Pitch * (C.Height - 1) + C.WidthInBytes;
  };
  std::byte *Device = M.resolve(Up ? C.dstDevice : C.srcDevice,
                                Span(Up ? C.dstPitch : C.srcPitch));
  if (!Device)
    return M.reject("the device range is not within one allocation");
  void *Host = Up ? const_cast<void *>(C.srcHost) : C.dstHost;
  return M.copy({static_cast<std::byte *>(Host), Device,
                 Up ? C.srcPitch : C.dstPitch, Up ? C.dstPitch : C.srcPitch,
                 C.WidthInBytes, C.Height, Up},
                Stream);
}

static CUDA_MEMCPY2D linear(bool Up, CUdeviceptr Device, const void *Host,
                            size_t Bytes) {
  CUDA_MEMCPY2D C{};
  C.srcMemoryType = Up ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  C.dstMemoryType = Up ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  C.srcDevice = C.dstDevice = Device;
  C.srcHost = C.dstHost = const_cast<void *>(Host);
  C.WidthInBytes = Bytes;
  C.Height = 1;
  return C;
}

static CUresult copyAndWait(Machine &M, const CUDA_MEMCPY2D &C) {
  CUresult Result = copy(M, C, nullptr);
  if (Result == CUDA_SUCCESS)
    M.complete(M.checked(CUstream())->end());
  return Result;
}

/// \p Width counts words, and \p Pitch bytes.
static CUresult fill(Machine &M, CUdeviceptr To, size_t Pitch, uint32_t Word,
                     size_t Width, size_t Height, CUstream Handle) {
  CUstream Stream = M.checked(Handle);
  if (!Stream)
    return badHandle(M);
  if (Width == 0 || Height == 0)
    return CUDA_SUCCESS;
  size_t RowBytes = Width * sizeof(Word);
  if (To % sizeof(Word) || (Height > 1 && Pitch % sizeof(Word)))
    return M.reject("the address or the pitch is misaligned");
  if (Height > 1 && (Pitch < RowBytes || Pitch > MaxPitch))
    return M.reject("a pitch is below the width or above the limit");
  std::byte *Target = M.resolve(To, Pitch * (Height - 1) + RowBytes);
  if (!Target)
    return M.reject("the device range is not within one allocation");
  M.enqueue(Stream, Engine::Compute,
            Stream->Context->Time.Rates.kernelSeconds(
                0, false, double(RowBytes * Height)),
            [=] {
              for (size_t Row = 0; Row < Height; ++Row)
                std::fill_n(reinterpret_cast<uint32_t *>(Target + Row * Pitch),
                            Width, Word);
            });
  return CUDA_SUCCESS;
}

static std::optional<long> attribute(CUdevice_attribute Which, CUdevice Device,
                                     const CUctx_st &Context) {
  const CardRates &Card = Context.Time.Rates;
  bool IsNode = Card.IsCoherent && migration() != Migration::NoNode;
  switch (int(Which)) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return Card.Capability / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return Card.Capability % 10;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return Card.Multiprocessors;
  case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
    return Card.ClockRate;
  case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO:
    return Card.DoubleRatio;
  case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
    return Card.MemoryClock;
  case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
    return Card.BusWidth;
  case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
    return 1; // On PCIe too, by page faults, as with HMM.
  case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES:
    return Card.IsCoherent;
  case 130: // NUMA_CONFIG and NUMA_ID, which CUDA 12.0's header lacks.
    return IsNode;
  case 131:
    return IsNode ? Context.Node : -1;
  case 133: // MPS_ENABLED, likewise.
    return setting("MPS", 0);
  case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
    return MaxPitch;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
    return Device < setting("IN_USE", 0) || setting("EXCLUSIVE", 0)
               ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS
               : CU_COMPUTEMODE_DEFAULT;
  default:
    return std::nullopt;
  }
}

/// A pointer that CUDA does not know has zero for every attribute.
static CUresult describePointer(Machine &M, CUdeviceptr Address,
                                CUpointer_attribute Which, void *Result) {
  const Allocation *A = M.find(Address, 1);
  const Registration *R = M.registrationOf(Address, 1);
  const bool IsHost = R || (A && A->Kind == Memory::Pinned);
  switch (Which) {
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    return give(static_cast<unsigned long long *>(Result), A ? A->Id : 0);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return give(static_cast<unsigned *>(Result),
                IsHost ? CU_MEMORYTYPE_HOST : (A ? CU_MEMORYTYPE_DEVICE : 0));
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return give(static_cast<bool *>(Result), A && A->Kind == Memory::Managed);
  case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
    return give(static_cast<unsigned *>(Result),
                R && (R->Flags & CU_MEMHOSTREGISTER_READ_ONLY)
                    ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ
                    : (A || R) * CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE);
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return give(static_cast<CUdeviceptr *>(Result),
                R ? R->Begin : (A ? A->Address : 0));
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return give(static_cast<size_t *>(Result),
                R ? R->Bytes : (A ? A->Bytes : 0));
  default:
    return M.reject("this attribute is not simulated");
  }
}

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned Flags) {
  SIMULATE(
      { return Flags ? M.reject("the flags must be 0") : M.initialize(); });
}

CUresult cuDriverGetVersion(int *Version) {
  SIMULATE({ return give(Version, setting("DRIVER", 13000)); });
}

CUresult cuGetErrorName(CUresult Code, const char **Name) {
  if (setting("STUB", 0))
    return CUDA_ERROR_STUB_LIBRARY;
  *Name =
      Code == CUDA_ERROR_LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED" : nullptr;
  return *Name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *Count) {
  SIMULATE({ return give(Count, M.deviceCount()); });
}

CUresult cuDeviceGet(CUdevice *Device, int Ordinal) {
  SIMULATE(
      { return M.contextOf(Ordinal) ? give(Device, Ordinal) : badDevice(M); });
}

CUresult cuDeviceGetName(char *Name, int Length, CUdevice Device) {
  SIMULATE({
    if (!M.contextOf(Device))
      return badDevice(M);
    std::snprintf(Name, Length, "%s", M.contextOf(Device)->Time.Rates.Name);
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetPCIBusId(char *Address, int Length, CUdevice Device) {
  SIMULATE({
    if (!M.contextOf(Device))
      return badDevice(M);
    std::snprintf(Address, Length, "0000:%02x:00.0", M.contextOf(Device)->Node);
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceTotalMem(size_t *Bytes, CUdevice Device) {
  SIMULATE({
    return M.contextOf(Device) ? give(Bytes, M.contextOf(Device)->Memory)
                               : badDevice(M);
  });
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Which,
                              CUdevice Device) {
  SIMULATE({
    if (!M.contextOf(Device))
      return badDevice(M);
    std::optional<long> Found = attribute(Which, Device, *M.contextOf(Device));
    return Found ? give(Value, *Found)
                 : M.reject("this attribute is not simulated");
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *Context, CUdevice Device) {
  SIMULATE({
    if (!M.contextOf(Device))
      return badDevice(M);
    if (Device < setting("IN_USE", 0))
      return CUDA_ERROR_DEVICE_UNAVAILABLE;
    ++M.contextOf(Device)->Retained;
    return give(Context, M.contextOf(Device));
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice Device) {
  SIMULATE({
    CUcontext Context = M.contextOf(Device);
    if (!Context || !Context->Retained)
      return M.reject("the context is not retained",
                      CUDA_ERROR_INVALID_CONTEXT);
    if (--Context->Retained == 0)
      M.reset(Context);
    return CUDA_SUCCESS;
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice Device, unsigned *Flags,
                                    int *IsActive) {
  SIMULATE({
    if (!M.contextOf(Device))
      return badDevice(M);
    *Flags = 0;
    return give(IsActive, M.contextOf(Device)->Retained > 0);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice Device) {
  SIMULATE({
    if (!M.contextOf(Device))
      return badDevice(M);
    M.reset(M.contextOf(Device));
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxPushCurrent(CUcontext Context) {
  SIMULATE({
    if (!Context)
      return M.reject("the context is null", CUDA_ERROR_INVALID_CONTEXT);
    M.contextStack().push_back(Context);
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxPopCurrent(CUcontext *Context) {
  SIMULATE({
    if (M.contextStack().empty())
      return noContext(M);
    if (Context)
      *Context = M.contextStack().back();
    M.contextStack().pop_back();
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxSetCurrent(CUcontext Context) {
  SIMULATE({
    if (!M.contextStack().empty())
      M.contextStack().pop_back();
    if (Context)
      M.contextStack().push_back(Context);
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxGetCurrent(CUcontext *Context) {
  SIMULATE({ return give(Context, M.current()); });
}

CUresult cuMemGetInfo(size_t *Free, size_t *Total) {
  SIMULATE({
    if (!M.current())
      return noContext(M);
    *Total = M.current()->Memory;
    return give(Free, M.current()->Memory - M.current()->Allocated);
  });
}

CUresult cuMemAlloc(CUdeviceptr *Address, size_t Bytes) {
  SIMULATE({ return M.allocate(Memory::Device, Bytes, Address); });
}

CUresult cuMemAllocManaged(CUdeviceptr *Address, size_t Bytes, unsigned) {
  SIMULATE({ return M.allocate(Memory::Managed, Bytes, Address); });
}

CUresult cuMemHostAlloc(void **Address, size_t Bytes, unsigned) {
  SIMULATE({
    return M.allocate(Memory::Pinned, Bytes, static_cast<void *>(Address));
  });
}

CUresult cuMemAllocHost(void **Address, size_t Bytes) {
  return cuMemHostAlloc(Address, Bytes, 0);
}

CUresult cuMemFree(CUdeviceptr Address) {
  SIMULATE({ return M.current() ? M.release(Address, false) : noContext(M); });
}

CUresult cuMemFreeHost(void *Address) {
  SIMULATE({
    return M.current() ? M.release(uintptr_t(Address), true) : noContext(M);
  });
}

CUresult cuMemHostRegister(void *Address, size_t Bytes, unsigned Flags) {
  SIMULATE({ return M.registerHost(uintptr_t(Address), Bytes, Flags); });
}

CUresult cuMemHostUnregister(void *Address) {
  SIMULATE({
    return M.current() ? M.unregisterHost(uintptr_t(Address)) : noContext(M);
  });
}

CUresult cuPointerGetAttributes(unsigned Count, CUpointer_attribute *Which,
                                void **Results, CUdeviceptr Address) {
  SIMULATE({
    if (!M.current())
      return noContext(M);
    for (unsigned I = 0; I < Count; ++I)
      if (CUresult Error = describePointer(M, Address, Which[I], Results[I]))
        return Error;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *Copy, CUstream Stream) {
  SIMULATE({ return copy(M, *Copy, Stream); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr To, const void *From, size_t Bytes,
                           CUstream Stream) {
  SIMULATE({ return copy(M, linear(true, To, From, Bytes), Stream); });
}

CUresult cuMemcpyDtoHAsync(void *To, CUdeviceptr From, size_t Bytes,
                           CUstream Stream) {
  SIMULATE({ return copy(M, linear(false, From, To, Bytes), Stream); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr To, CUdeviceptr From, size_t Bytes,
                           CUstream Handle) {
  SIMULATE({
    CUstream Stream = M.checked(Handle);
    if (!Stream)
      return badHandle(M);
    std::byte *Target = M.resolve(To, Bytes);
    std::byte *Source = M.resolve(From, Bytes);
    if (!Target || !Source)
      return M.reject("a device range is not within one allocation");
    M.enqueue(Stream, Engine::Compute,
              Stream->Context->Time.Rates.kernelSeconds(0, false,
                                                        2.0 * double(Bytes)),
              [=] { std::memcpy(Target, Source, Bytes); });
    return CUDA_SUCCESS;
  });
}

CUresult cuMemsetD2D32Async(CUdeviceptr To, size_t Pitch, unsigned Value,
                            size_t Width, size_t Height, CUstream Stream) {
  SIMULATE({ return fill(M, To, Pitch, Value, Width, Height, Stream); });
}

CUresult cuMemcpyHtoD(CUdeviceptr To, const void *From, size_t Bytes) {
  SIMULATE({ return copyAndWait(M, linear(true, To, From, Bytes)); });
}

CUresult cuMemcpyDtoH(void *To, CUdeviceptr From, size_t Bytes) {
  SIMULATE({ return copyAndWait(M, linear(false, From, To, Bytes)); });
}

CUresult cuStreamCreate(CUstream *Stream, unsigned Flags) {
  SIMULATE({
    if (Flags != CU_STREAM_NON_BLOCKING)
      return M.reject("only non-blocking streams are simulated");
    return M.current() ? give(Stream, M.createStream()) : noContext(M);
  });
}

// Capture records nothing here. It only forbids what real capture forbids.
CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode Mode) {
  SIMULATE(
      { return give(&M.IsCapturing, Mode == CU_STREAM_CAPTURE_MODE_GLOBAL); });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *Mode) {
  SIMULATE({ return give(Mode, std::exchange(Machine::CaptureMode, *Mode)); });
}

CUresult cuStreamSynchronize(CUstream Handle) {
  SIMULATE({
    CUstream Stream = M.checked(Handle);
    if (!Stream)
      return badHandle(M);
    M.complete(Stream->end());
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamWaitEvent(CUstream Handle, CUevent Event, unsigned) {
  SIMULATE({
    CUstream Stream = M.checked(Handle);
    if (!Stream || !M.checked(Event))
      return badHandle(M);
    // What the event stands for now. Recording it again changes nothing here.
    Stream->Pending.push_back({nullptr, *Event});
    Stream->ReadyAt = std::max(Stream->ReadyAt, Event->Time);
    return CUDA_SUCCESS;
  });
}

CUresult cuEventCreate(CUevent *Event, unsigned Flags) {
  SIMULATE({
    if (!M.current())
      return noContext(M);
    *Event = M.createEvent();
    return give(&(*Event)->IsTimed, !(Flags & CU_EVENT_DISABLE_TIMING));
  });
}

// Under its first name, which is all that a driver before 12.8 has.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *Milliseconds, CUevent Start,
                                       CUevent End) {
  SIMULATE({
    for (CUevent Event : {Start, End}) {
      if (!M.checked(Event) || !Event->IsTimed || !Event->Stream)
        return badHandle(M);
      if (Event->Stream->Done < Event->Position)
        return CUDA_ERROR_NOT_READY;
    }
    return give(Milliseconds, (End->Time - Start->Time) * 1e3);
  });
}

CUresult cuEventRecord(CUevent Event, CUstream Handle) {
  SIMULATE({
    CUstream Stream = M.checked(Handle);
    if (!Stream || !M.checked(Event))
      return badHandle(M);
    M.Clock.mark(Stream->ReadyAt);
    CUevent_st Place = Stream->end();
    Place.Time = std::max(Place.Time, M.Clock.now());
    Place.IsTimed = Event->IsTimed;
    return give(Event, Place);
  });
}

CUresult cuEventQuery(CUevent Event) {
  SIMULATE({
    if (!M.checked(Event))
      return badHandle(M);
    if (!M.Clock.poll(Event->Time))
      return CUDA_ERROR_NOT_READY;
    M.complete(*Event);
    return CUDA_SUCCESS;
  });
}

CUresult cuEventSynchronize(CUevent Event) {
  SIMULATE({
    if (!M.checked(Event))
      return badHandle(M);
    M.complete(*Event);
    return CUDA_SUCCESS;
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
