#include "Team.h"

#include "Workspace.h"

namespace mlir::minmax {

/// The workspace has scratch memory for the default number of threads. With
/// more, all but the caller get theirs from the heap; if that fails, it works
/// alone.
static constexpr llvm::StringLiteral kTeamFunctions = R"mlir(
!job = !llvm.struct<(ptr, i64, ptr, i64, ptr, i64, ptr)>
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)

llvm.func internal @minmax.team.run(%kernel: !llvm.ptr, %tasks: i64, %scratch: !llvm.ptr,
                                    %bytes: i64, %reserved: i64, %operands: !llvm.ptr)
    attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %job = llvm.alloca %one x !job : (i64) -> !llvm.ptr
  %setting = llvm.mlir.addressof @minmax.team.threads : !llvm.ptr
  %threads = llvm.load %setting atomic acquire {alignment = 8} : !llvm.ptr -> i64
  %shares = llvm.intr.smin(%threads, %tasks) : (i64, i64) -> i64
  %is_shared = llvm.icmp "sgt" %shares, %one : i64
  llvm.cond_br %is_shared, ^share, ^alone
^share:
  %null = llvm.mlir.zero : !llvm.ptr
  %next = llvm.getelementptr %scratch[%bytes] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %has_room = llvm.icmp "sle" %shares, %reserved : i64
  llvm.cond_br %has_room, ^fork(%next, %null : !llvm.ptr, !llvm.ptr), ^allocate
^allocate:
  %others = llvm.sub %shares, %one : i64
  %line = llvm.mlir.constant(64 : i64) : i64
  %needed = llvm.mul %others, %bytes : i64
  %padded = llvm.add %needed, %line : i64
  %block = llvm.call @malloc(%padded) : (i64) -> !llvm.ptr
  %address = llvm.ptrtoint %block : !llvm.ptr to i64
  %excess = llvm.urem %address, %line : i64
  %skipped = llvm.sub %line, %excess : i64
  %aligned = llvm.getelementptr %block[%skipped] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %failed = llvm.icmp "eq" %block, %null : !llvm.ptr
  llvm.cond_br %failed, ^alone, ^fork(%aligned, %block : !llvm.ptr, !llvm.ptr)
^fork(%rest: !llvm.ptr, %owned: !llvm.ptr):
  %0 = llvm.mlir.poison : !job
  %1 = llvm.insertvalue %kernel, %0[0] : !job
  %2 = llvm.insertvalue %tasks, %1[1] : !job
  %3 = llvm.insertvalue %scratch, %2[2] : !job
  %4 = llvm.insertvalue %bytes, %3[3] : !job
  %5 = llvm.insertvalue %operands, %4[4] : !job
  %6 = llvm.insertvalue %shares, %5[5] : !job
  %7 = llvm.insertvalue %rest, %6[6] : !job
  llvm.store %7, %job : !job, !llvm.ptr
  %openmp = llvm.mlir.addressof @minmax.team.openmp : !llvm.ptr
  %parallel = llvm.load %openmp : !llvm.ptr -> !llvm.ptr
  %work = llvm.mlir.addressof @minmax.team.work : !llvm.ptr
  // All threads, even for fewer shares: OpenMP is slow to resize a team.
  %count = llvm.trunc %threads : i64 to i32
  %flags = llvm.mlir.constant(0 : i32) : i32
  llvm.call %parallel(%work, %job, %count, %flags) : !llvm.ptr, (!llvm.ptr, !llvm.ptr, i32, i32) -> ()
  llvm.call @free(%owned) : (!llvm.ptr) -> ()
  llvm.return
^alone:
  llvm.call %kernel(%zero, %tasks, %scratch, %operands) : !llvm.ptr, (i64, i64, !llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}

// OpenMP may grant fewer threads than were asked for. They then take longer runs.
llvm.func internal @minmax.team.work(%place: !llvm.ptr) {
  %job = llvm.load %place : !llvm.ptr -> !job
  %kernel = llvm.extractvalue %job[0] : !job
  %tasks = llvm.extractvalue %job[1] : !job
  %planned = llvm.extractvalue %job[2] : !job
  %bytes = llvm.extractvalue %job[3] : !job
  %operands = llvm.extractvalue %job[4] : !job
  %wanted = llvm.extractvalue %job[5] : !job
  %rest = llvm.extractvalue %job[6] : !job
  %table = llvm.mlir.addressof @minmax.team.openmp : !llvm.ptr
  %openmp = llvm.load %table : !llvm.ptr -> !llvm.array<3 x ptr>
  %get_number = llvm.extractvalue %openmp[1] : !llvm.array<3 x ptr>
  %get_count = llvm.extractvalue %openmp[2] : !llvm.array<3 x ptr>
  %0 = llvm.call %get_number() : !llvm.ptr, () -> i32
  %1 = llvm.call %get_count() : !llvm.ptr, () -> i32
  %share = llvm.zext %0 : i32 to i64
  %granted = llvm.zext %1 : i32 to i64
  %shares = llvm.intr.smin(%wanted, %granted) : (i64, i64) -> i64
  %has_work = llvm.icmp "slt" %share, %shares : i64
  llvm.cond_br %has_work, ^work, ^done
^work:
  %one = llvm.mlir.constant(1 : i64) : i64
  %2 = llvm.mul %tasks, %share : i64
  %3 = llvm.add %2, %tasks : i64
  %begin = llvm.udiv %2, %shares : i64
  %end = llvm.udiv %3, %shares : i64
  %other = llvm.sub %share, %one : i64
  %offset = llvm.mul %other, %bytes : i64
  %own = llvm.getelementptr %rest[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %is_caller = llvm.icmp "slt" %share, %one : i64
  %scratch = llvm.select %is_caller, %planned, %own : i1, !llvm.ptr
  llvm.call %kernel(%begin, %end, %scratch, %operands) : !llvm.ptr, (i64, i64, !llvm.ptr, !llvm.ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}
)mlir";

static constexpr llvm::StringLiteral kLinkedOpenMP = R"mlir(
llvm.func @GOMP_parallel(!llvm.ptr, !llvm.ptr, i32, i32)
llvm.func @omp_get_thread_num() -> i32
llvm.func @omp_get_num_threads() -> i32
llvm.mlir.global internal @minmax.team.openmp() : !llvm.array<3 x ptr> {
  %parallel = llvm.mlir.addressof @GOMP_parallel : !llvm.ptr
  %get_number = llvm.mlir.addressof @omp_get_thread_num : !llvm.ptr
  %get_count = llvm.mlir.addressof @omp_get_num_threads : !llvm.ptr
  %0 = llvm.mlir.poison : !llvm.array<3 x ptr>
  %1 = llvm.insertvalue %parallel, %0[0] : !llvm.array<3 x ptr>
  %2 = llvm.insertvalue %get_number, %1[1] : !llvm.array<3 x ptr>
  %3 = llvm.insertvalue %get_count, %2[2] : !llvm.array<3 x ptr>
  llvm.return %3 : !llvm.array<3 x ptr>
}
)mlir";

static constexpr llvm::StringLiteral kNoOpenMP = R"mlir(
llvm.mlir.global internal @minmax.team.openmp(#llvm.zero) : !llvm.array<3 x ptr>
)mlir";

/// `dlopen` is weak, so a program without a dynamic loader still links. If it
/// returns null, `dlsym` finds any OpenMP that the program has already.
static constexpr llvm::StringLiteral kSetterFunctions = R"mlir(
llvm.func extern_weak @dlopen(!llvm.ptr, i32) -> !llvm.ptr
llvm.func extern_weak @dlsym(!llvm.ptr, !llvm.ptr) -> !llvm.ptr
llvm.mlir.global internal constant @minmax.library("libomp.so.5\00")
llvm.mlir.global internal constant @minmax.parallel("GOMP_parallel\00")
llvm.mlir.global internal constant @minmax.get_number("omp_get_thread_num\00")
llvm.mlir.global internal constant @minmax.get_count("omp_get_num_threads\00")
llvm.mlir.global internal constant @minmax.bad_count("expected 1 to 1024 threads\00")
llvm.mlir.global internal constant @minmax.no_openmp("threads need LLVM's OpenMP runtime, libomp.so.5\00")

llvm.func @minmax.set_threads(%threads: i64) -> !llvm.ptr {
  %null = llvm.mlir.zero : !llvm.ptr
  %one = llvm.mlir.constant(1 : i64) : i64
  %most = llvm.mlir.constant(1024 : i64) : i64
  %bad_count = llvm.mlir.addressof @minmax.bad_count : !llvm.ptr
  %no_openmp = llvm.mlir.addressof @minmax.no_openmp : !llvm.ptr
  %table = llvm.mlir.addressof @minmax.team.openmp : !llvm.ptr
  %others = llvm.sub %threads, %one : i64
  %is_valid = llvm.icmp "ult" %others, %most : i64
  llvm.cond_br %is_valid, ^check, ^done(%bad_count : !llvm.ptr)
^check:
  %known = llvm.load %table : !llvm.ptr -> !llvm.ptr
  %is_loaded = llvm.icmp "ne" %known, %null : !llvm.ptr
  %is_alone = llvm.icmp "eq" %threads, %one : i64
  %is_ready = llvm.or %is_loaded, %is_alone : i1
  llvm.cond_br %is_ready, ^set, ^find_loader
^find_loader:
  %loader = llvm.mlir.addressof @dlopen : !llvm.ptr
  %has_loader = llvm.icmp "ne" %loader, %null : !llvm.ptr
  llvm.cond_br %has_loader, ^load, ^done(%no_openmp : !llvm.ptr)
^load:
  %name = llvm.mlir.addressof @minmax.library : !llvm.ptr
  %lazy = llvm.mlir.constant(1 : i32) : i32
  %library = llvm.call @dlopen(%name, %lazy) : (!llvm.ptr, i32) -> !llvm.ptr
  %0 = llvm.mlir.addressof @minmax.parallel : !llvm.ptr
  %1 = llvm.mlir.addressof @minmax.get_number : !llvm.ptr
  %2 = llvm.mlir.addressof @minmax.get_count : !llvm.ptr
  %parallel = llvm.call @dlsym(%library, %0) : (!llvm.ptr, !llvm.ptr) -> !llvm.ptr
  %get_number = llvm.call @dlsym(%library, %1) : (!llvm.ptr, !llvm.ptr) -> !llvm.ptr
  %get_count = llvm.call @dlsym(%library, %2) : (!llvm.ptr, !llvm.ptr) -> !llvm.ptr
  %3 = llvm.mlir.poison : !llvm.array<3 x ptr>
  %4 = llvm.insertvalue %parallel, %3[0] : !llvm.array<3 x ptr>
  %5 = llvm.insertvalue %get_number, %4[1] : !llvm.array<3 x ptr>
  %6 = llvm.insertvalue %get_count, %5[2] : !llvm.array<3 x ptr>
  llvm.store %6, %table : !llvm.array<3 x ptr>, !llvm.ptr
  %is_found = llvm.icmp "ne" %parallel, %null : !llvm.ptr
  llvm.cond_br %is_found, ^set, ^done(%no_openmp : !llvm.ptr)
^set:
  %setting = llvm.mlir.addressof @minmax.team.threads : !llvm.ptr
  llvm.store %threads, %setting atomic release {alignment = 8} : i64, !llvm.ptr
  llvm.br ^done(%null : !llvm.ptr)
^done(%message: !llvm.ptr):
  llvm.return %message : !llvm.ptr
}
)mlir";
static_assert(kMaxThreads == 1024 && kBufferAlignment == 64,
              "as in the text above");

void addTeam(ModuleOp module, unsigned defaultThreads) {
  addRuntimeFunctions(module,
                      ("llvm.mlir.global internal @minmax.team.threads(" +
                       Twine(defaultThreads) + " : i64) : i64" +
                       (defaultThreads > 1 ? kLinkedOpenMP : kNoOpenMP) +
                       kTeamFunctions)
                          .str());
}

void addThreadSetter(ModuleOp module) {
  addRuntimeFunctions(module, kSetterFunctions);
}

} // namespace mlir::minmax
