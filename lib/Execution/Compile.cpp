#include "minmax/Execution/Compile.h"

#include "FeatureCheck.h"
#include "Header.h"
#include "OpenMP.h"
#include "Program.h"
#include "minmax/CPU/Runtime/CInterface.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

namespace mlir::minmax {
namespace sys = llvm::sys;

/// A C compiler knows where the system's libraries are, which a linker does
/// not.
static llvm::Expected<std::string> findLinker() {
  std::string chosen = sys::Process::GetEnv("CC").value_or("");
  SmallVector<StringRef> names{"cc", "gcc", "clang", "clang-22"};
  if (!chosen.empty())
    names = {chosen};
  for (StringRef name : names)
    if (auto path = sys::findProgramByName(name);
        path && sys::fs::can_execute(*path))
      return *path;
  return llvm::createStringError("found no C compiler '" + names.front() +
                                 "' to link with; set CC, or write a .o file");
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
linkShared(const Objects &objects, bool usesThreads) {
  llvm::Expected<std::string> linker = findLinker();
  if (!linker)
    return linker.takeError();
  SmallString<128> folder;
  if (std::error_code code = sys::fs::createUniqueDirectory("minmax", folder))
    return llvm::createStringError("cannot make a temporary folder: " +
                                   code.message());
  llvm::scope_exit cleanUp(
      [&] { std::ignore = sys::fs::remove_directories(folder); });

  std::string library = (folder + "/model.so").str();
  SmallVector<std::string> command{*linker, "-shared", "-o", library};
  for (const auto &object : objects) {
    command.push_back((folder + "/" + Twine(command.size()) + ".o").str());
    std::error_code code;
    llvm::raw_fd_ostream os(command.back(), code);
    if (!code) {
      os << object->getBuffer();
      os.close();
      code = os.error();
      os.clear_error();
    }
    if (code)
      return llvm::createStringError(
          "cannot write its parts: " + code.message() + "; set TMPDIR");
  }
  command.emplace_back("-lm");
  if (usesThreads) {
    llvm::Expected<std::string> runtime = loadOpenMP();
    if (!runtime)
      return runtime.takeError();
    command.append({*runtime, "-Xlinker", "-rpath", "-Xlinker",
                    sys::path::parent_path(*runtime).str()});
  }
  if (sys::ExecuteAndWait(*linker, llvm::to_vector_of<StringRef>(command)) != 0)
    return llvm::createStringError("'" + *linker + "' could not link it");
  auto linked = llvm::MemoryBuffer::getFile(library);
  if (!linked)
    return llvm::createFileError(library, linked.getError());
  return std::move(*linked);
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
emitBinary(ModuleOp module, const Header &header, bool isShared) {
  if (isShared && !header.processor.hasHostArchitecture())
    return llvm::createStringError(
        "a shared library for " + header.processor.triple.getArchName() +
        " needs that system's linker; write a .o file");
  auto program = Program::translate(module, header.processor);
  if (!program)
    return program.takeError();
  addFeatureCheck(program->getModule(), header.processor);
  for (StringRef function : kExportedNames)
    program->exportAs(function,
                      header.prefix + "_" + function.split('.').second);
  auto objects =
      program->emit(isShared ? Program::Output::Parts : Program::Output::Whole);
  if (!objects)
    return objects.takeError();
  if (isShared)
    return linkShared(*objects, header.lowered.usesThreads);
  return std::move(objects->front());
}

LogicalResult compileToFile(ModuleOp module, const Entry &entry,
                            const CpuOptions &options, StringRef path,
                            StringRef name, OutputFiles &files) {
  bool isShared = path.ends_with(".so");
  if (!isShared && !path.ends_with(".o"))
    return emitFileError(module.getContext(), path)
           << "expected an output that ends in .so or .o";
  FailureOr<Lowered> lowered = lower(module, entry, options);
  if (failed(lowered))
    return failure();
  auto processor = Processor::of(module, /*tuneForHost=*/options.isa == "host");
  if (!processor)
    return entry.emitCompileError(processor.takeError());
  Header header{makeIdentifier(name.empty() ? sys::path::stem(path) : name),
                entry.type, *lowered, *processor};
  auto binary = emitBinary(module, header, isShared);
  if (!binary)
    return entry.emitCompileError(binary.takeError());

  return failure(
      failed(files.addIfNamed(
          path, [&](raw_ostream &os) { os << (*binary)->getBuffer(); })) ||
      failed(files.addIfNamed((path.rsplit('.').first + ".h").str(),
                              [&](raw_ostream &os) { header.print(os); })));
}

} // namespace mlir::minmax
