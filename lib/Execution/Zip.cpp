#include "Zip.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <mutex>
#include <zip.h>

namespace mlir::minmax {
namespace fs = llvm::sys::fs;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

static llvm::Error explain(const Twine &reason) {
  return llvm::createStringError("broken or cut-off zip archive: " + reason);
}

static llvm::Expected<Archive> openArchive(const std::string &path) {
  int code = 0;
  if (zip_t *zip = zip_open(path.c_str(), ZIP_RDONLY, &code))
    return Archive(zip, zip_discard);
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  return explain(reason);
}

/// Copies the first `count` of a file's `size` bytes. With the last, libzip
/// checks the file's sum.
static llvm::Error copy(zip_t *zip, uint64_t index, uint64_t size,
                        uint64_t count, raw_ostream &os) {
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(zip, index, 0), zip_fclose);
  if (!file)
    return explain(zip_strerror(zip));
  std::vector<char> chunk(std::min<uint64_t>(count + 1, 1 << 20));
  for (uint64_t done = 0; done < count || count == size;) {
    int64_t read = zip_fread(file.get(), chunk.data(), chunk.size());
    if (read < 0)
      return explain(zip_file_strerror(file.get()));
    if (read == 0 && done == size)
      break;
    if (read == 0 || done + read > size)
      return explain("a file has not the size that the index states");
    os.write(chunk.data(), std::min<uint64_t>(read, count - done));
    done += read;
  }
  return llvm::Error::success();
}

llvm::Error
ZipEntry::list(StringRef archive, size_t count,
               function_ref<void(std::shared_ptr<ZipEntry>, StringRef)> visit) {
  llvm::Expected<Archive> zip = openArchive(archive.str());
  if (!zip)
    return zip.takeError();
  uint64_t archiveSize = 0;
  if (std::error_code code = fs::file_size(archive, archiveSize))
    return llvm::errorCodeToError(code);
  for (int64_t index : llvm::seq(zip_get_num_entries(zip->get(), 0))) {
    zip_stat_t stated;
    if (zip_stat_index(zip->get(), index, 0, &stated) != 0)
      return explain(zip_strerror(zip->get()));
    constexpr uint64_t kBestDeflation = 1032;
    if (stated.size / kBestDeflation > archiveSize)
      return explain(Twine(archiveSize) + " bytes cannot hold a file of " +
                     Twine(stated.size));
    auto entry = std::make_shared<ZipEntry>();
    entry->archive = archive.str();
    entry->name = stated.name;
    entry->index = index;
    entry->size = stated.size;
    std::string head;
    llvm::raw_string_ostream os(head);
    if (llvm::Error error = copy(zip->get(), index, stated.size,
                                 std::min<uint64_t>(count, stated.size), os))
      return error;
    visit(std::move(entry), head);
  }
  return llvm::Error::success();
}

/// A file without a name, which no kill can leave behind. All entries share
/// one, since a folder may hold more archives than a process may open.
struct ZipEntry::Scratch {
  explicit Scratch(int descriptor)
      : descriptor(descriptor),
        os(descriptor, /*shouldClose=*/true, /*unbuffered=*/true) {}

  int descriptor;
  llvm::raw_fd_ostream os;
};

static llvm::Error explainScratch(std::error_code code) {
  SmallString<128> folder;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  return llvm::createStringError("cannot unpack it in " + folder + ": " +
                                 code.message() + "; set TMPDIR");
}

llvm::Error ZipEntry::unpack() {
  static std::mutex lock;
  static std::weak_ptr<Scratch> latest;
  std::scoped_lock held(lock);
  if (scratch)
    return llvm::Error::success();
  std::shared_ptr<Scratch> shared = latest.lock();
  if (!shared) {
    int descriptor = -1;
    SmallString<128> path;
    if (auto code = fs::createTemporaryFile("minmax", "", descriptor, path))
      return explainScratch(code);
    std::ignore = fs::remove(path);
    latest = shared = std::make_shared<Scratch>(descriptor);
  }
  llvm::Expected<Archive> zip = openArchive(archive);
  if (!zip)
    return zip.takeError();
  std::signal(SIGXFSZ, SIG_IGN);
  start = shared->os.tell();
  llvm::Error error = copy(zip->get(), index, size, size, shared->os);
  if (std::error_code code = shared->os.error()) {
    shared->os.clear_error();
    latest.reset();
    return llvm::joinErrors(std::move(error), explainScratch(code));
  }
  if (!error)
    scratch = std::move(shared);
  return error;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
ZipEntry::read(uint64_t offset, uint64_t count) {
  if (llvm::Error error = unpack())
    return error;
  return llvm::errorOrToExpected(llvm::MemoryBuffer::getOpenFileSlice(
      scratch->descriptor, name, count, static_cast<int64_t>(start + offset)));
}

} // namespace mlir::minmax
