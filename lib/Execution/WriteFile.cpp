// Output goes to a new file beside its target, and a rename puts it in place.

#include "minmax/Execution/Files.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

namespace mlir::minmax {
namespace fs = llvm::sys::fs;

namespace {
using Writer = function_ref<LogicalResult(raw_ostream &)>;

/// A file that is written, but not yet in place.
struct Draft {
  std::string path, target;
  FileKind kind;
  /// Removed on destruction, and by any signal that can be caught.
  std::unique_ptr<llvm::ToolOutputFile> file;
};
} // namespace

static LogicalResult refuse(StringRef path, const Twine &reason) {
  llvm::WithColor::error() << "cannot write '" << path << "': " << reason
                           << "\n";
  return failure();
}

static LogicalResult check(StringRef path, std::error_code code) {
  return code ? refuse(path, code.message()) : success();
}

static LogicalResult fill(StringRef path, llvm::raw_fd_ostream &os,
                          Writer write) {
  // A limit on the size of files is then an error, as a full disk is.
  std::signal(SIGXFSZ, SIG_IGN);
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

static LogicalResult checkInputs(const Draft &draft) {
  return findInput(draft.target).value_or(draft.kind) == draft.kind
             ? success()
             : refuse(draft.path, "it is an input of this command");
}

static LogicalResult addDraft(StringRef path, Writer write, FileKind kind,
                              std::vector<Draft> &drafts) {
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

  Draft draft{path.str(), findTarget(path), kind, nullptr};
  if (failed(checkInputs(draft)))
    return failure();
  // Not `createUniqueFile`, which would also replace a % in a folder's name.
  SmallString<128> name, beside = llvm::sys::path::parent_path(draft.target);
  fs::createUniquePath(".minmax-%%%%%%%%%%%%.tmp", name, false);
  llvm::sys::path::append(beside, name);
  int descriptor = -1;
  if (failed(check(path,
                   fs::openFileForWrite(beside, descriptor, fs::CD_CreateNew))))
    return failure();
  draft.file = std::make_unique<llvm::ToolOutputFile>(beside, descriptor);
  // Some file systems have no permissions to keep.
  if (exists)
    std::ignore = fs::setPermissions(descriptor, old.permissions());
  if (failed(fill(path, draft.file->os(), write)))
    return failure();
  drafts.push_back(std::move(draft));
  return success();
}

static LogicalResult putInPlace(ArrayRef<Draft> drafts) {
  llvm::StringSet<> targets;
  for (const Draft &draft : drafts) {
    if (!targets.insert(draft.target).second)
      return refuse(draft.path, "it is given for two outputs");
    // Again, since writing it may have read more.
    if (failed(checkInputs(draft)))
      return failure();
  }
  for (const Draft &draft : drafts) {
    if (failed(check(draft.path,
                     fs::rename(draft.file->getFilename(), draft.target))))
      return failure();
    draft.file->keep();
  }
  return success();
}

LogicalResult writeFile(StringRef path, Writer write, FileKind kind) {
  static thread_local std::vector<Draft> *outermost = nullptr;
  std::vector<Draft> own;
  llvm::SaveAndRestore nested(outermost, outermost ? outermost : &own);
  return failed(addDraft(path, write, kind, *outermost)) ? failure()
                                                         : putInPlace(own);
}

} // namespace mlir::minmax
