#include "InstructionSet.h"

#include "minmax/CPU/Targets/HostFeatures.h"
#include "minmax/CPU/Targets/InstructionSets.h"

#include "llvm/ADT/StringExtras.h"

namespace mlir::minmax {

static auto listInstructionSets() {
  static constexpr InstructionSet kGeneric{
      "generic",   llvm::Triple::UnknownArch,
      "",          4,
      16,          160,
      kPairwise,   kPairwise,
      kMultiplyAdd};
  return llvm::concat<const InstructionSet>(
      getX86InstructionSets(), getArmInstructionSets(), ArrayRef(kGeneric));
}

static std::string listInstructionSetNames() {
  std::string names;
  for (const InstructionSet &set : listInstructionSets())
    names += (", " + set.name).str();
  return names;
}

StringRef getInstructionSetHelp() {
  static const std::string help =
      "The kernels' instruction set: host (default)" +
      listInstructionSetNames();
  return help;
}

std::string InstructionSet::getFeatureString() const {
  return features.empty() ? ""
                          : "+" + llvm::join(llvm::split(features, ','), ",+");
}

static bool runsOnHost(const InstructionSet &set) {
  llvm::StringMap<bool> host = detectHostFeatures();
  return set.features.empty() ||
         llvm::all_of(llvm::split(set.features, ','),
                      [&](StringRef feature) { return host.lookup(feature); });
}

const InstructionSet *findInstructionSet(StringRef name, Location loc) {
  for (const InstructionSet &set : listInstructionSets())
    if (name == "host" ? runsOnHost(set) : name == set.name)
      return &set;
  emitError(loc) << "unknown instruction set '" << name << "'; expected host"
                 << listInstructionSetNames();
  return nullptr;
}

} // namespace mlir::minmax
