#include "minmax/IO/Messages.h"
#include "minmax/IO/SampleSource.h"

namespace mlir::minmax {

namespace {
struct TensorArray : SampleArray {
  TensorArray(const Twine &name, Tensor tensor)
      : name(name.str()), tensor(std::move(tensor)) {}

  StringRef getName() const override { return name; }
  RankedTensorType getType() const override {
    return RankedTensorType::get(tensor.shape, tensor.element);
  }

  FailureOr<Tensor> read(int64_t first, int64_t count) const override {
    size_t width = getByteWidth(tensor.element),
           size = countElements(tensor.shape) * width;
    if (tensor.bytes.size() != size)
      return emitFileError(tensor.element.getContext(), name)
             << "expected " << size << " bytes for " << getType()
             << ", but got " << tensor.bytes.size();
    return Tensor{tensor.element,
                  {count},
                  ArrayRef(tensor.bytes).slice(first * width, count * width)};
  }

  std::string name;
  Tensor tensor;
};
} // namespace

void SampleTensors::add(std::vector<Tensor> arguments) {
  std::string name = "group " + std::to_string(groups.size());
  SampleGroup &group = groups.emplace_back();
  for (Tensor &argument : arguments)
    group.push_back(std::make_shared<TensorArray>(name, std::move(argument)));
}

void SampleTensors::setLabels(Tensor classes) {
  labels = std::make_shared<TensorArray>("labels", std::move(classes));
}

FailureOr<std::vector<SampleGroup>>
SampleTensors::open(const Entry &entry) const {
  if (groups.empty())
    return emitError(entry.loc) << "expected samples, but none were added";
  return groups;
}

} // namespace mlir::minmax
