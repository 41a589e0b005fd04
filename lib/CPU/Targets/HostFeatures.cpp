#include "minmax/CPU/Targets/HostFeatures.h"

#include "minmax/CPU/Targets/ArmFeatures.h"

#include "llvm/TargetParser/Host.h"

namespace mlir::minmax {

llvm::StringMap<bool> detectHostFeatures() {
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  for (const ArmFeature &feature : kArmFeatures)
    if (feature.isOnHost())
      features[feature.name] = true;
  return features;
}

} // namespace mlir::minmax
