// Finds the array of a .npz archive that the user means.

#include "Zip.h"

#include "minmax/IO/InputFile.h"
#include "minmax/IO/Npy.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {

std::pair<StringRef, StringRef> NpyFile::splitPath(StringRef path) {
  // Names of files and of arrays may both hold colons.
  for (size_t end = path.size(); end != StringRef::npos;
       end = path.take_front(end).rfind(':'))
    if (llvm::sys::fs::exists(path.take_front(end)))
      return {path.take_front(end), path.drop_front(end)};
  return {path, ""};
}

StringRef NpyFile::getArrayName() const {
  StringRef name = entry ? entry->getName() : "";
  name.consume_back(".npy");
  return name;
}

FailureOr<NpyFile>
NpyFile::openArchive(StringRef path, StringRef suffix, MLIRContext *context,
                     Filter fits, StringRef purpose,
                     const std::shared_ptr<UnpackedFiles> &unpacked) {
  // An array that cannot be read, such as one of strings, has no type and a
  // fault. That matters only if it is the one meant.
  SmallVector<std::pair<NpyFile, std::string>, 1> arrays;
  SmallVector<std::string> contents;
  auto visit = [&](std::shared_ptr<ZipEntry> entry, StringRef text) {
    if (!entry->getName().ends_with(".npy"))
      return;
    NpyFile file;
    std::string fault =
        llvm::toString(parse(text, entry->getSize(), context).moveInto(file));
    file.entry = std::move(entry);
    StringRef name = file.getArrayName();
    file.path = (path + ":" + name).str();
    contents.push_back(file.type
                           ? llvm::formatv("'{0}' ({1})", name, file.type).str()
                           : llvm::formatv("'{0}' ({1})", name, fault).str());
    if (suffix.empty() || suffix.drop_front() == name)
      arrays.emplace_back(std::move(file), std::move(fault));
  };
  if (llvm::Error error =
          ZipEntry::list(path, kMaxHeaderBytes, unpacked, visit))
    return emitFileError(context, path) << llvm::toString(std::move(error));
  if (contents.empty())
    return emitFileError(context, path)
           << "expected a .npz archive, as numpy.savez writes, but this zip "
              "archive holds no .npy file";

  if (arrays.size() > 1)
    llvm::erase_if(arrays, [&](const auto &array) {
      return !array.first.type || (fits && !fits(array.first));
    });
  if (arrays.size() == 1) {
    auto &[file, fault] = arrays.front();
    if (!file.type)
      return emitFileError(context, file.path) << fault;
    return std::move(file);
  }
  InFlightDiagnostic error = emitFileError(context, path);
  if (!suffix.empty())
    error << "found no array '" << suffix.drop_front() << "'";
  else
    error << (arrays.empty() ? "no array fits" : "several arrays fit")
          << ", so name one, as in " << path << ":NAME";
  return error << "; the archive holds " << listSome(contents) << purpose;
}

} // namespace mlir::minmax
