// `llvm::writeToOutput` does not serve here. It commits each file alone,
// replaces a symbolic link, forgets permissions, and installs signal handlers.

#include "minmax/IO/OutputFiles.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace mlir::minmax {

namespace fs = llvm::sys::fs;

LogicalResult OutputFiles::refuse(StringRef path, const Twine &reason) const {
  return emitError(UnknownLoc::get(context))
         << "cannot write '" << path << "': " << reason;
}

LogicalResult OutputFiles::check(StringRef path, std::error_code code) const {
  return code ? refuse(path, code.message()) : success();
}

LogicalResult OutputFiles::checkIsNoInput(const Draft &draft) const {
  return findInput(context, draft.target).value_or(draft.kind) == draft.kind
             ? success()
             : refuse(draft.path, "it is an input of this command");
}

LogicalResult OutputFiles::fill(StringRef path, llvm::raw_fd_ostream &os,
                                Writer write) const {
  LogicalResult written = write(os);
  if (path == "-")
    os.flush();
  else
    os.close();
  std::error_code code = os.error();
  os.clear_error();
  return failed(written) ? written : check(path, code);
}

/// Renaming over a symbolic link would replace the link, not the file.
static std::string findTarget(StringRef path) {
  SmallString<128> target;
  if (!fs::real_path(path, target))
    return target.str().str();
  target = path;
  std::ignore = fs::make_absolute(target);
  llvm::sys::path::remove_dots(target);
  return target.str().str();
}

LogicalResult OutputFiles::add(StringRef path, Writer write, FileKind kind) {
  fs::file_status old;
  bool exists = !fs::status(path, old);
  // A device or a pipe has no contents to lose.
  if (path == "-" || (exists && !fs::is_regular_file(old))) {
    std::error_code code;
    llvm::raw_fd_ostream os(path, code);
    return code ? check(path, code) : fill(path, os, write);
  }
  if (exists && failed(check(path, fs::access(path, fs::AccessMode::Write))))
    return failure();
  Draft draft{path.str(), findTarget(path), "", kind, nullptr};
  if (failed(checkIsNoInput(draft)))
    return failure();
  // Not `createUniqueFile`, which would also replace a % in a folder's name.
  SmallString<128> name, beside = llvm::sys::path::parent_path(draft.target);
  fs::createUniquePath(".minmax-%%%%%%%%%%%%.tmp", name, false);
  llvm::sys::path::append(beside, name);
  draft.temporary = beside.str();
  if (onTemporary)
    onTemporary(beside);
  int descriptor = -1;
  if (failed(check(path,
                   fs::openFileForWrite(beside, descriptor, fs::CD_CreateNew))))
    return failure();
  draft.remover = std::make_unique<llvm::FileRemover>(beside);
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  // Some file systems have no permissions to keep.
  if (exists)
    std::ignore = fs::setPermissions(descriptor, old.permissions());
  if (failed(fill(path, os, write)))
    return failure();
  drafts.push_back(std::move(draft));
  return success();
}

LogicalResult OutputFiles::addIfNamed(StringRef path,
                                      function_ref<void(raw_ostream &)> write,
                                      FileKind kind) {
  auto succeed = [&](raw_ostream &os) {
    write(os);
    return success();
  };
  return path.empty() ? success() : add(path, succeed, kind);
}

LogicalResult OutputFiles::commit() {
  std::vector<Draft> all = std::exchange(drafts, {});
  llvm::StringSet<> targets;
  for (const Draft &draft : all) {
    if (!targets.insert(draft.target).second)
      return refuse(draft.path, "it is given for two outputs");
    // Again, since writing it may have read more.
    if (failed(checkIsNoInput(draft)))
      return failure();
  }
  for (const Draft &draft : all) {
    if (failed(check(draft.path, fs::rename(draft.temporary, draft.target))))
      return failure();
    draft.remover->releaseFile();
  }
  return success();
}

} // namespace mlir::minmax
