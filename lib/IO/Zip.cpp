#include "Zip.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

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
               const std::shared_ptr<UnpackedFiles> &unpacked,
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
    entry->unpacked = unpacked;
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

static llvm::Error explainScratch(std::error_code code) {
  SmallString<128> folder;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  return llvm::createStringError("cannot unpack it in " + folder + ": " +
                                 code.message() + "; set TMPDIR");
}

llvm::Error ZipEntry::unpack() {
  std::scoped_lock held(unpacked->lock);
  if (isUnpacked)
    return llvm::Error::success();
  if (!unpacked->os) {
    SmallString<128> path;
    if (auto code =
            fs::createTemporaryFile("minmax", "", unpacked->descriptor, path))
      return explainScratch(code);
    std::ignore = fs::remove(path);
    unpacked->os = std::make_unique<llvm::raw_fd_ostream>(
        unpacked->descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
  }
  llvm::Expected<Archive> zip = openArchive(archive);
  if (!zip)
    return zip.takeError();
  llvm::raw_fd_ostream &os = *unpacked->os;
  start = os.tell();
  llvm::Error error = copy(zip->get(), index, size, size, os);
  if (std::error_code code = os.error()) {
    os.clear_error();
    os.seek(start);
    return llvm::joinErrors(std::move(error), explainScratch(code));
  }
  isUnpacked = !error;
  return error;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
ZipEntry::read(uint64_t offset, uint64_t count) {
  if (llvm::Error error = unpack())
    return error;
  return llvm::errorOrToExpected(llvm::MemoryBuffer::getOpenFileSlice(
      unpacked->descriptor, name, count, static_cast<int64_t>(start + offset)));
}

} // namespace mlir::minmax
