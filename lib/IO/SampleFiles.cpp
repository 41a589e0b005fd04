#include "Hints.h"

#include "minmax/IO/InputFile.h"
#include "minmax/IO/Npy.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace mlir::minmax {

/// `whole`, or the files in it, with 2.npy before 10.npy. Beside .npy files, an
/// archive is a stray.
static FailureOr<SmallVector<std::string>> listFiles(StringRef whole,
                                                     MLIRContext *context) {
  namespace fs = llvm::sys::fs;
  auto [path, suffix] = NpyFile::splitPath(whole);
  if (!fs::is_directory(path))
    return SmallVector<std::string>{whole.str()};
  SmallVector<std::string> files, archives;
  std::error_code code;
  for (fs::directory_iterator entry(path, code), end; entry != end && !code;
       entry.increment(code)) {
    StringRef name = llvm::sys::path::filename(entry->path());
    if (name.starts_with(".") || fs::is_directory(entry->path()))
      continue;
    if (name.ends_with_insensitive(".npy") && suffix.empty())
      files.push_back(entry->path());
    if (name.ends_with_insensitive(".npz"))
      archives.push_back(entry->path() + suffix.str());
  }
  if (files.empty())
    files = std::move(archives);
  if (code)
    return emitFileError(context, path) << code.message();
  if (files.empty())
    return emitFileError(context, path)
           << "expected " << (suffix.empty() ? ".npy or .npz" : ".npz")
           << " files in this folder, but it has none";
  llvm::sort(files, [](StringRef lhs, StringRef rhs) {
    return lhs.compare_numeric(rhs) < 0;
  });
  return files;
}

FailureOr<std::vector<SampleGroup>>
SampleFiles::open(const Entry &entry) const {
  FunctionType type = entry.type;
  MLIRContext *context = type.getContext();
  auto describe = [&](unsigned index) {
    return llvm::formatv("{0} is {1}", entry.describeArgument(index),
                         type.getInput(index))
        .str();
  };
  auto refuseCount = [&] {
    return emitError(entry.loc)
           << "expected " << type.getNumInputs()
           << " --input, one per argument, but got " << paths.size()
           << (type.getNumInputs() == 0 ? "" : "; ")
           << listSome(llvm::map_to_vector(llvm::seq(type.getNumInputs()),
                                           describe));
  };
  // One archive may hold all arguments.
  bool isShared = paths.size() == 1 && type.getNumInputs() > 1;
  if (paths.size() != type.getNumInputs() && !isShared)
    return refuseCount();
  auto unpacked = std::make_shared<UnpackedFiles>();
  std::vector<SampleGroup> groups(paths.empty() ? 1 : 0);
  for (unsigned index = 0; index < type.getNumInputs(); ++index) {
    const std::string &path = paths[isShared ? 0 : index];
    auto isMeant = [&](const NpyFile &file) {
      // NumPy numbers the arrays that it is given without names.
      if (isShared && file.getArrayName().starts_with("arr_"))
        return file.getArrayName() == "arr_" + std::to_string(index);
      return holdsSamples(file.getType(),
                          cast<RankedTensorType>(type.getInput(index)));
    };
    FailureOr<SmallVector<std::string>> names = listFiles(path, context);
    if (failed(names))
      return failure();
    if (!groups.empty() && groups.size() != names->size())
      return emitFileError(context, path)
             << "expected " << groups.size() << " files for "
             << entry.describeArgument(index) << ", as in " << paths.front()
             << ", but found " << names->size();
    groups.resize(names->size());
    for (auto [group, name] : llvm::zip_equal(groups, *names)) {
      FailureOr<NpyFile> file = NpyFile::open(name, context, isMeant,
                                              "; " + describe(index), unpacked);
      if (failed(file))
        return failure();
      if (isShared && llvm::any_of(group, [&](const auto &earlier) {
            return earlier->getName() == file->getName();
          }))
        return refuseCount();
      group.push_back(std::make_shared<NpyFile>(std::move(*file)));
    }
  }
  return groups;
}

FailureOr<std::shared_ptr<const SampleArray>>
SampleFiles::openLabels(MLIRContext *context) const {
  std::shared_ptr<const SampleArray> labels;
  if (labelsPath.empty())
    return labels;
  FailureOr<NpyFile> file = NpyFile::open(labelsPath, context);
  if (failed(file))
    return failure();
  return labels = std::make_shared<NpyFile>(std::move(*file));
}

} // namespace mlir::minmax
