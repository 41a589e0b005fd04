#include "InstructionSet.h"

namespace mlir::minmax {

static Expr emitPmaddwd(Expr sums, Expr lhs, Expr rhs) {
  return sums + callIntrinsic("x86.avx2.pmadd.wd", sums.getType(), {lhs, rhs});
}

static Expr emitPmaddubsw(Expr sums, Expr lhs, Expr rhs) {
  Expr words;
  for (int64_t first = 0; first < widthOf(lhs); first += 32) {
    Expr left = slice(lhs, first, 32);
    Expr pairs =
        callIntrinsic("x86.avx2.pmadd.ub.sw",
                      VectorType::get(16, sums.getBuilder().getI16Type()),
                      {left, slice(rhs, first, 32)});
    words = words ? words + pairs : pairs;
  }
  return emitPmaddwd(sums, words, words.constant(1));
}

static Expr emitVpdpbusd(Expr sums, Expr lhs, Expr rhs) {
  return callIntrinsic("x86.avx512.vpdpbusd." + Twine(32 * widthOf(sums)),
                       sums.getType(), {sums, lhs, rhs});
}

static Expr emitVpdpwssd(Expr sums, Expr lhs, Expr rhs) {
  return callIntrinsic("x86.avx512.vpdpwssd." + Twine(32 * widthOf(sums)),
                       sums.getType(), {sums, lhs, rhs});
}

static Expr emitPacks(Expr values) {
  ImplicitLocOpBuilder &b = values.getBuilder();
  int64_t lanes = widthOf(values) / 4;
  auto pack = [&](StringRef name, Expr lhs, Expr rhs, Type element) {
    return callIntrinsic(
        lanes == 16 ? "x86.avx512." + name + ".512" : "x86.avx2." + name + "",
        VectorType::get(2 * widthOf(lhs), element), {lhs, rhs});
  };
  auto packWords = [&](int64_t first) {
    Expr lhs = slice(values, first * lanes, lanes);
    return pack("packssdw", lhs, slice(values, (first + 1) * lanes, lanes),
                b.getI16Type());
  };
  Expr low = packWords(0);
  Expr bytes = pack("packsswb", low, packWords(2), b.getI8Type());
  // The packs work within 128 bits, which leaves runs of four codes transposed.
  Expr runs =
      permute(reinterpret(bytes, b.getI32Type()), lanes,
              [&](int64_t i) { return i % (lanes / 4) * 4 + i / (lanes / 4); });
  return reinterpret(runs, b.getI8Type());
}

static Expr emitPshufb(Expr table, Expr indices) {
  int64_t bytes = widthOf(indices);
  return callIntrinsic(
      bytes == 64 ? "x86.avx512.pshuf.b.512" : "x86.avx2.pshuf.b",
      indices.getType(),
      {permute(table, bytes, [](int64_t i) { return i % 16; }), indices});
}

static Expr emitVpermi2b(Expr table, Expr indices) {
  return callIntrinsic("x86.avx512.vpermi2var.qi.512", indices.getType(),
                       {slice(table, 0, 64), indices, slice(table, 64, 64)});
}

static constexpr Microkernel kPmaddwd{.name = "vpmaddwd",
                                      .emit = emitPmaddwd,
                                      .operands = Microkernel::I16,
                                      .depth = 2,
                                      .temporaries = 1};
static constexpr Microkernel kVpdpwssd{.name = "vpdpwssd",
                                       .emit = emitVpdpwssd,
                                       .operands = Microkernel::I16,
                                       .depth = 2};
static constexpr Microkernel kVpdpbusd{.name = "vpdpbusd",
                                       .emit = emitVpdpbusd,
                                       .operands = Microkernel::U8ByI8,
                                       .depth = 4};
// The costs are those of Zen 3.
static constexpr Microkernel kPmaddubsw[] = {{.name = "vpmaddubsw",
                                              .emit = emitPmaddubsw,
                                              .operands = Microkernel::U8ByI8,
                                              .depth = 4,
                                              .temporaries = 2,
                                              .cost = 0.7},
                                             {.name = "vpmaddubsw-x2",
                                              .emit = emitPmaddubsw,
                                              .operands = Microkernel::U8ByI8,
                                              .depth = 4,
                                              .temporaries = 3,
                                              .unroll = 2,
                                              .cost = 0.57}};
static constexpr TableLookup kPshufb{16, emitPshufb},
    kVpermi2b{128, emitVpermi2b};

ArrayRef<InstructionSet> getX86InstructionSets() {
  constexpr auto kX86 = llvm::Triple::x86_64;
  static constexpr InstructionSet kSets[] = {
      {"avx512-vbmi", kX86, "avx512bw,avx512dq,avx512vl,avx512vnni,avx512vbmi",
       16, 32, 400, kVpdpbusd, kVpdpwssd, kFma, emitPacks, kVpermi2b},
      {"avx512-vnni", kX86, "avx512bw,avx512dq,avx512vl,avx512vnni", 16, 32,
       400, kVpdpbusd, kVpdpwssd, kFma, emitPacks, kPshufb},
      {"avx-vnni", kX86, "avx2,fma,avxvnni", 8, 16, 160, kVpdpbusd, kVpdpwssd,
       kFma, emitPacks, kPshufb},
      {"avx2", kX86, "avx2,fma", 8, 16, 160, kPmaddwd, kPmaddwd, kFma,
       emitPacks, kPshufb, kPmaddubsw},
  };
  return kSets;
}

} // namespace mlir::minmax
