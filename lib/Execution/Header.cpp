#include "Header.h"

#include "minmax/Dialect/Marks.h"
#include "minmax/IO/Tensor.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {

std::string makeIdentifier(StringRef text) {
  // C reserves the names that start with an underscore.
  std::string name =
      !text.empty() && llvm::isAlpha(text.front()) ? "" : "model_";
  for (char letter : text)
    name += llvm::isAlnum(letter) ? letter : '_';
  return name;
}

/// Floats that C lacks are passed as their bits.
static std::string getCType(Type element) {
  if (element.isF32() || element.isF64())
    return element.isF32() ? "float" : "double";
  bool isUnsigned = isa<FloatType>(element) || element.isUnsignedInteger() ||
                    element.isInteger(1);
  return llvm::formatv("{0}int{1}_t", isUnsigned ? "u" : "",
                       8 * getByteWidth(element));
}

namespace {
/// An argument or a result.
struct Port {
  std::string name;
  RankedTensorType type;
  DictionaryAttr attributes;
  bool isResult;
};
} // namespace

static void addPorts(SmallVector<Port> &ports, TypeRange types,
                     ArrayAttr attributes, bool isResult) {
  for (auto [index, type] : llvm::enumerate(types))
    ports.push_back({(isResult ? "output" : "input") + std::to_string(index),
                     cast<RankedTensorType>(type),
                     attributes && index < attributes.size()
                         ? dyn_cast<DictionaryAttr>(attributes[index])
                         : nullptr,
                     isResult});
}

static void printConstants(raw_ostream &os, StringRef prefix,
                           const Port &port) {
  std::string define =
      "#define " + StringRef((prefix + "_" + port.name).str()).upper();
  os << "\n/* " << port.name << ": " << port.type << " */\n";
  for (auto [axis, size] : llvm::enumerate(port.type.getShape()))
    if (ShapedType::isStatic(size))
      os << define << "_SIZE" << axis << " " << size << "\n";
  if (port.type.hasStaticShape())
    os << define << "_ELEMENTS " << port.type.getNumElements() << "\n";
  if (!port.attributes)
    return;
  auto scale = port.attributes.getAs<FloatAttr>(kScaleAttrName);
  auto zeroPoint = port.attributes.getAs<IntegerAttr>(kZeroPointAttrName);
  if (scale && zeroPoint)
    os << "/* real = (code - ZERO_POINT) * SCALE */\n"
       << define << llvm::format("_SCALE %.8ef\n", scale.getValueAsDouble())
       << define << "_ZERO_POINT (" << zeroPoint.getValue() << ")\n";
}

static void printParameters(raw_ostream &os, const Port &port) {
  bool isLent = port.isResult && !port.type.hasStaticShape();
  os << ",\n    " << (port.isResult && !isLent ? "" : "const ")
     << getCType(port.type.getElementType()) << (isLent ? " **" : " *")
     << port.name;
  for (auto [axis, size] : llvm::enumerate(port.type.getShape()))
    if (ShapedType::isDynamic(size))
      os << ", int64_t " << (isLent ? "*" : "") << port.name << "_size" << axis;
}

void Header::print(raw_ostream &os) const {
  SmallVector<Port> ports;
  addPorts(ports, type.getInputs(), lowered.argumentAttrs, /*isResult=*/false);
  addPorts(ports, type.getResults(), lowered.resultAttrs, /*isResult=*/true);
  std::string macro = StringRef(prefix).upper();

  os << "/* A model compiled by minmax for "
     << llvm::Triple::getArchTypeName(processor.triple.getArch())
     << ". Link with -lm"
     << (lowered.usesThreads ? " and LLVM's OpenMP runtime, -lomp" : "")
     << ". */\n\n"
     << "#ifndef MINMAX_" << macro << "_H\n#define MINMAX_" << macro << "_H\n\n"
     << "#include <stddef.h>\n#include <stdint.h>\n\n"
     << "/* What the processor must have. Without it, a call returns an error. "
        "*/\n"
     << "#define " << macro << "_CPU_FEATURES \"" << processor.features
     << "\"\n"
     << "#define " << macro << "_WORKSPACE_BYTES " << lowered.workspaceBytes
     << "\n";
  for (const Port &port : ports)
    printConstants(os, prefix, port);

  os << "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
        "/* Returns NULL, or why the model failed on this input.\n"
        "   Tensors are row-major, and no output may overlap another tensor.\n"
        "   Calls may run at once if each has its own workspace, of any "
        "alignment.\n";
  if (lowered.growsWorkspace)
    os << "   Zero a workspace before its first call. It keeps the heap blocks "
          "of\n"
          "   tensors of dynamic size, and allocates only to make them "
          "larger.\n";
  if (llvm::any_of(ports, [](const Port &port) {
        return port.isResult && !port.type.hasStaticShape();
      }))
    os << "   An output of dynamic size lasts until its workspace is next "
          "used.\n";
  if (lowered.allocates)
    os << "   Each call also allocates and frees blocks of its own.\n";
  os << "*/\nconst char *" << prefix << "_run(void *workspace";
  for (const Port &port : ports)
    printParameters(os, port);
  os << ");\n\n/* Frees what calls have added to a workspace, which stays "
        "usable. */\n"
     << "void " << prefix << "_release(void *workspace);\n\n"
     << "/* Sets the threads of later calls. Returns NULL, or why it cannot. "
        "More\n"
        "   than one loads OpenMP. With more than it was compiled for, a call\n"
        "   allocates. Do not call this from two threads at once. */\n"
     << "const char *" << prefix << "_set_threads(int64_t threads);\n\n"
     << "/* " << macro
     << "_WORKSPACE_BYTES, for callers without this header. */\n"
     << "size_t " << prefix << "_workspace_bytes(void);\n\n"
     << "#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
}

} // namespace mlir::minmax
