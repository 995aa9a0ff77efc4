//===- Certify.cpp - accel doctor --full ----------------------------------===//
//
// A bad device or library can crash or hang as well as compute wrongly, and a
// fault ends the driver for its process. So this process loads nothing itself.
// The checks run in a child, and when one costs the child its life or its
// device, that routine is marked as wrong and a new child goes on with the
// next.
//
//===----------------------------------------------------------------------===//

#include "Machine/Commands.h"

#include "Machine/RoutineCheck.h"
#include "Machine/Subprocess.h"
#include "Routines/Families.h"
#include "Support/Finding.h"

#include <deque>
#include <map>
#include <utility>

using namespace accel;

constexpr char Topic[] = "routines";

/// The seconds that all checks share, and the most that one of a few gets.
constexpr double TotalSeconds = 100, MaxSecondsEach = 1;

/// The seconds to wait for a child. One check takes about one. But a backend
/// may first compile the routine's kernels, and a cold file system can take a
/// minute over a library.
constexpr int CheckPatience = 30, StartPatience = 90;

/// A device that hangs this often is not worth waiting for.
constexpr int MaxHangs = 3;

namespace {

using Text = std::array<char, 1024>;

/// What a first child finds out.
struct Census {
  Text Error{}, Blas{}, Lapack{};
  std::array<int, MaxDevices> Devices{};
  size_t DeviceCount = 0;
  bool HasSolver = false, CompilesKernels = false;
  /// The routines that the node's libraries have.
  std::bitset<Routines.size()> OnHost;
};

struct Libraries {
  HostLibrary Blas;
  std::optional<HostLibrary> Lapack;

  Libraries(const std::string &BlasName, const std::string &LapackName)
      : Blas(HostLibrary::openBlas(BlasName)),
        Lapack(HostLibrary::openLapack(LapackName, Blas)) {}

  std::optional<HostLibrary::Entry> find(const Routine &R) const {
    if (!isLapack(R.Kind))
      return Blas.find(R);
    return Lapack ? Lapack->find(R) : std::nullopt;
  }
};

class Certification {
public:
  Certification(std::string BlasName, std::string LapackName,
                const Options &Opts)
      : BlasName(std::move(BlasName)), LapackName(std::move(LapackName)),
        Opts(Opts) {}

  void takeCensus(const ProcessInfo &Here);
  void run();

private:
  std::deque<size_t> routinesFor(CheckedRoute Way) const;
  void serve(const Subprocess &Parent, int Device, CheckedRoute Way,
             const std::deque<size_t> &Due) const;
  bool checkRoute(int Device, CheckedRoute Way);
  void conclude() const;

  const std::string BlasName, LapackName;
  const Options &Opts;
  Census Found;
  size_t Total = 0, Done = 0;
  int Hangs = 0;
  std::bitset<Routines.size()> Wrong;
};

} // namespace

static void copyInto(Text &To, std::string_view From) {
  From.copy(To.data(), To.size() - 1);
}

static void progress(const std::string &Line) {
  writeAll(STDERR_FILENO, "accel doctor: " + Line + "\n");
}

static std::string namesOf(const std::bitset<Routines.size()> &Set,
                           const char *Before, const char *Between) {
  std::string Names;
  for (size_t R = 0; R < Routines.size(); ++R)
    if (Set[R])
      Names.append(Names.empty() ? "" : Between)
          .append(Before)
          .append(Routines[R].Name);
  return Names;
}

void Certification::takeCensus(const ProcessInfo &Here) {
  Subprocess Child([&](Subprocess &Parent) {
    try {
      Libraries Host(BlasName, LapackName);
      copyInto(Found.Blas, Host.Blas.path());
      copyInto(Found.Lapack, Host.Lapack ? Host.Lapack->path() : "");
      for (size_t R = 0; R < Routines.size(); ++R)
        Found.OnHost[R] = Host.find(Routines[R]).has_value();
    } catch (const DeviceError &Error) {
      copyInto(Found.Error, Error.text());
    }
    Parent.send(Found);
    // If this throws, the other checks of accel doctor will say why.
    for (const DeviceInfo &About :
         bindDevices(listDevices(Here.Chosen), Here).first) {
      Found.Devices[Found.DeviceCount++] = About.Index;
      Found.HasSolver = About.Api->SolverName != nullptr;
      Found.CompilesKernels = About.Api->CompilesKernels;
    }
    Parent.send(Found);
  });
  std::optional<Census> OfHost = Child.receive<Census>(StartPatience);
  if (!OfHost || OfHost->Error[0])
    throw DeviceError{Reason::NoLibrary,
                      OfHost
                          ? OfHost->Error.data()
                          : "cannot load the host's BLAS: " + Child.failure()};
  Found = Child.receive<Census>(StartPatience).value_or(*OfHost);
}

std::deque<size_t> Certification::routinesFor(CheckedRoute Way) const {
  std::deque<size_t> Due;
  for (size_t R = 0; R < Routines.size(); ++R)
    if (!Opts.Excluded[R] && Found.OnHost[R] && takesRoute(Routines[R], Way) &&
        (Found.HasSolver || !needsSolverLibrary(Routines[R].Kind)))
      Due.push_back(R);
  return Due;
}

/// In a child. Its first verdict is on starting the device.
void Certification::serve(const Subprocess &Parent, int Device,
                          CheckedRoute Way,
                          const std::deque<size_t> &Due) const {
  Libraries Host(BlasName, LapackName);
  try {
    enterRoute(Way, Device);
  } catch (const DeviceError &Error) {
    return Parent.send(Verdict().set(Verdict::NotOffloaded, Error.text()));
  }
  Parent.send(Verdict());
  for (size_t R : Due) {
    Verdict Result =
        checkRoutine(Routines[R], *Host.find(Routines[R]), Way,
                     std::min(TotalSeconds / double(Total), MaxSecondsEach));
    Result.EndsProcess = hasLostDevice();
    Parent.send(Result);
    if (Result.EndsProcess)
      return;
  }
}

/// Returns false if the device cannot be checked any further.
bool Certification::checkRoute(int Device, CheckedRoute Way) {
  const std::string Where =
      format("device %d, %s", Device, RouteNames[size_t(Way)]);
  std::deque<size_t> Due = routinesFor(Way);
  Done += std::erase_if(Due, [&](size_t R) { return Wrong[R]; });
  std::map<std::pair<std::string, std::string>, std::bitset<Routines.size()>>
      Unchecked;
  int64_t Right = 0, Calls = 0, Order = 0;

  std::optional<Subprocess> Child;
  for (std::optional<Family> Shown; !Due.empty() && Hangs < MaxHangs;
       Due.pop_front()) {
    if (!Child) {
      Child.emplace(
          [&](Subprocess &Parent) { serve(Parent, Device, Way, Due); });
      std::optional<Verdict> Start = Child->receive<Verdict>(StartPatience);
      if (!Start || Start->Outcome != Verdict::Right) {
        finding::advise(
            Topic,
            Where + ": not checked, since the device did not start: " +
                (Start ? Start->Why.data() : Child->failure()),
            "run this again once it does", {{"unchecked", double(Due.size())}});
        return false;
      }
    }
    const size_t R = Due.front();
    const bool IsNewFamily =
        std::exchange(Shown, Routines[R].Kind) != Routines[R].Kind;
    if (IsNewFamily)
      progress(format("[%zu/%zu] %s: %s", Done + 1, Total, Where.c_str(),
                      Routines[R].Name.substr(1).data()));
    ++Done;
    // The first call of a family loads its kernels, or the whole solver
    // library.
    bool MayBeSlow = Found.CompilesKernels || IsNewFamily;
    std::optional<Verdict> Answer =
        Child->receive<Verdict>(MayBeSlow ? StartPatience : CheckPatience);
    Verdict Result = Answer.value_or(
        Verdict().set(Verdict::Wrong,
                      std::string(Routines[R].Name) + ": " + Child->failure()));
    Hangs += Child->hasHung() ? 1 : 0;
    if (!Answer || Result.EndsProcess)
      Child.reset();

    if (Result.Outcome == Verdict::Wrong) {
      Wrong.set(R);
      progress("WRONG on " + Where + ": " + Result.Why.data());
      finding::problem(Topic, Where + ": " + Result.Why.data(),
                       "leave the routine out, as shown below");
    } else if (Result.Outcome == Verdict::NotOffloaded) {
      Unchecked[{Result.Why.data(), Result.Remedy.data()}].set(R);
    } else {
      ++Right;
      Calls += Result.Calls;
      Order = std::max(Order, Result.Order);
    }
  }

  if (Right)
    finding::ok(Topic,
                format("%s: %ld right, in %ld calls of orders up to %ld",
                       Where.c_str(), Right, Calls, Order),
                {{"routines", double(Right)},
                 {"calls", double(Calls)},
                 {"order", double(Order)}});
  for (const auto &[Why, Set] : Unchecked) {
    const auto &[Cause, Remedy] = Why;
    finding::advise(Topic,
                    Where + ": not checked: " + namesOf(Set, "", " ") + " (" +
                        Cause + ")",
                    Remedy.empty() ? "see the other findings" : Remedy,
                    {{"unchecked", double(Set.count())}});
  }
  return Hangs < MaxHangs;
}

void Certification::conclude() const {
  if (Wrong.none())
    return;
  std::string Text = "wrong: " + namesOf(Wrong, "", " ");
  // A user who has named a few routines gets that list back.
  const auto Avoided = Wrong | Opts.Excluded;
  std::string Setting =
      "ACCEL_ROUTINES=" + (Opts.Excluded.count() > Routines.size() / 2
                               ? namesOf(~Avoided, "", ",")
                               : namesOf(Avoided, "-", ","));
  if (Hangs >= MaxHangs)
    Text += format("; the other %zu checks were given up after %d hangs",
                   Total - Done, Hangs);
  if (Hangs >= MaxHangs || Avoided.all())
    Setting = "ACCEL_OFFLOAD=off";
  finding::emit("problem", Topic, Text,
                "have the card and its libraries checked, and until then set " +
                    Setting,
                {{"wrong_results", double(Wrong.count())}});
}

void Certification::run() {
  if (Found.DeviceCount == 0)
    return finding::advise(Topic, "not checked, since there is no device",
                           "see the other findings",
                           {{"unchecked", double(Routines.size())}});
  finding::ok(
      Topic,
      format("compared with %s%s%s", Found.Blas.data(),
             Found.Lapack[0] && Found.Lapack != Found.Blas ? " and " : "",
             Found.Lapack != Found.Blas ? Found.Lapack.data() : ""));
  auto Lacking = ~(Found.OnHost | Opts.Excluded);
  for (size_t R = 0; R < Routines.size(); ++R)
    if (!Found.HasSolver && needsSolverLibrary(Routines[R].Kind))
      Lacking.reset(R);
  if (Lacking.any())
    finding::advise(Topic,
                    "not checked, since the host's libraries lack them: " +
                        namesOf(Lacking, "", " "),
                    "name your program's libraries with --blas and --lapack",
                    {{"unchecked", double(Lacking.count())}});

  constexpr std::array Ways{CheckedRoute::InCore, CheckedRoute::OutOfCore,
                            CheckedRoute::Resident, CheckedRoute::Batched};
  for (CheckedRoute Way : Ways)
    Total += routinesFor(Way).size() * Found.DeviceCount;
  for (int Device : std::span(Found.Devices).first(Found.DeviceCount))
    for (CheckedRoute Way : Ways)
      if (!checkRoute(Device, Way))
        break;
  conclude();
}

void accel::certify(const std::string &Blas, const std::string &Lapack,
                    const ProcessInfo &Here) {
  Certification All(Blas, Lapack, Here.Opts);
  All.takeCensus(Here);
  All.run();
}
