#include "InstructionSet.h"
#include "minmax/Conversion/InstructionSets.h"

namespace mlir::minmax {

StringRef getInstructionSetHelp() {
  static const std::string help = [] {
    std::string text = "The kernels' instruction set: host (default)";
    for (const InstructionSet &set : getInstructionSets())
      text += (", " + set.name).str();
    return text;
  }();
  return help;
}

} // namespace mlir::minmax
