// Figures as people read them, alike in the terminal and in the report.

#ifndef MINMAX_LIB_ACCURACY_PHRASES_H
#define MINMAX_LIB_ACCURACY_PHRASES_H

#include "minmax/Accuracy/Compare.h"
#include "minmax/IO/Messages.h"

namespace mlir::minmax {

std::string formatDecibels(double sqnr);
std::string formatShare(double share);
/// Control characters cannot then move a terminal's cursor.
std::string formatName(StringRef name);

/// Such as "12 of 256"; a dash unless the parameters are static, and for
/// integers.
std::string formatLevels(const Port &port);

/// Such as "23.1 dB without its offset".
std::string formatVerdict(const ResultFidelity::Verdict &verdict);

using Figures = SmallVector<std::pair<StringRef, std::string>>;
/// The accuracy if it is known, the size and the latency.
Figures listBesideFloat(const Score &score, Comparison::Costs quantized,
                        Comparison::Costs inFloat);
Figures listFigures(const Comparison &comparison);

} // namespace mlir::minmax

#endif // MINMAX_LIB_ACCURACY_PHRASES_H
